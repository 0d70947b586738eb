// RUN: accforge-opt %s --acc-initialize-fir-analyses | filecheck %s

// The pass exists for the pipelines of `fir-opt`, and changes nothing.
// CHECK-LABEL: func.func @unchanged
// CHECK-NEXT:    acc.parallel {
// CHECK-NEXT:      fir.load %arg0
// CHECK-NEXT:      acc.yield
// CHECK-NEXT:    }
// CHECK-NEXT:    return
func.func @unchanged(%x: !fir.ref<f32>) {
  acc.parallel {
    %unused = fir.load %x : !fir.ref<f32>
    acc.yield
  }
  return
}
