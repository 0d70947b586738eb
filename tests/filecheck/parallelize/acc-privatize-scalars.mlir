// RUN: accforge-opt %s --acc-privatize-scalars | filecheck %s

// CHECK-LABEL: func.func @written_before_read
// CHECK:       acc.loop
// CHECK-NEXT:    %[[COPY:.*]] = memref.alloca()
// CHECK:         memref.store %arg1, %[[COPY]][]
// CHECK:         memref.load %[[COPY]][]
func.func @written_before_read(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloca() : memref<f32>
  acc.parallel {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      memref.store %x, %t[] : memref<f32>
      %y = memref.load %t[] : memref<f32>
      memref.store %y, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @read_before_written
// CHECK:       %[[SHARED:.*]] = memref.alloca()
// CHECK-NOT:   memref.alloca
// CHECK:       memref.load %[[SHARED]][]
// CHECK-NEXT:  memref.store %arg1, %[[SHARED]][]
func.func @read_before_written(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloca() : memref<f32>
  acc.kernels {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %y = memref.load %t[] : memref<f32>
      memref.store %x, %t[] : memref<f32>
      memref.store %y, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}
