// RUN: accforge-opt %s --acc-compute-lowering --acc-partition-loops --acc-synchronize-teams | filecheck %s

// CHECK-LABEL: func.func @store_before_vector_loop
// CHECK:       gpu.thread_id x
// CHECK:       scf.if
// CHECK-NEXT:    memref.store
// CHECK:       gpu.barrier
// CHECK:       scf.parallel
// CHECK:         memref.load
func.func @store_before_vector_loop(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c128 = arith.constant 128 : index
  acc.parallel num_gangs({%c4 : index}) vector_length(%c128 : index) {
    memref.store %x, %a[%c0] : memref<?xf32>
    acc.loop vector control(%i : index) = (%c1 : index) to (%n : index) step (%c1 : index) {
      %y = memref.load %a[%c0] : memref<?xf32>
      memref.store %y, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @vector_loop_only
// CHECK-NOT:   gpu.barrier
// CHECK-NOT:   scf.if
func.func @vector_loop_only(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c128 = arith.constant 128 : index
  acc.parallel num_gangs({%c4 : index}) vector_length(%c128 : index) {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
