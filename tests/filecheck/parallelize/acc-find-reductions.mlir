// RUN: accforge-opt %s --acc-find-reductions | filecheck %s

// CHECK:       acc.reduction.recipe @[[RECIPE:.*]] : memref<f32> reduction_operator <add>
// CHECK-LABEL: func.func @sum
// CHECK:       %[[PARTIAL:.*]] = acc.reduction varPtr({{.*}}) recipe(@[[RECIPE]])
// CHECK:       acc.loop reduction(%[[PARTIAL]] : memref<f32>)
// CHECK-NEXT:    memref.load %[[PARTIAL]][]
// CHECK:         memref.store %{{.*}}, %[[PARTIAL]][]
func.func @sum(%x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = memref.alloca() : memref<f32>
  acc.kernels {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %old = memref.load %s[] : memref<f32>
      %new = arith.addf %old, %x : f32
      memref.store %new, %s[] : memref<f32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}

// CHECK-LABEL: func.func @prefix_sum
// CHECK-NOT:   acc.reduction
func.func @prefix_sum(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = memref.alloca() : memref<f32>
  acc.kernels {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %old = memref.load %s[] : memref<f32>
      %new = arith.addf %old, %x : f32
      memref.store %new, %s[] : memref<f32>
      memref.store %new, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}

// CHECK-LABEL: func.func @division
// CHECK-NOT:   acc.reduction
func.func @division(%x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = memref.alloca() : memref<f32>
  acc.kernels {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %old = memref.load %s[] : memref<f32>
      %new = arith.divf %old, %x : f32
      memref.store %new, %s[] : memref<f32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}
