// RUN: accforge-opt %s --acc-compute-lowering --acc-partition-loops | filecheck %s

// CHECK-LABEL: func.func @gang_vector
// CHECK:       scf.parallel (%[[BLOCK:.*]]) =
// CHECK:         scf.parallel (%[[THREAD:.*]]) =
// CHECK:           arith.muli %[[BLOCK]],
// CHECK:           arith.addi %{{.*}}, %[[THREAD]]
// CHECK:           scf.for
// CHECK:             memref.store
// CHECK:         } {acc.par_dims = #acc<par_dims[thread_x]>}
// CHECK:       } {acc.par_dims = #acc<par_dims[block_x]>}
func.func @gang_vector(%a: memref<?xf32>, %x: f32, %n: index) {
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

// CHECK-LABEL: func.func @sequential_loop
// CHECK:       acc.compute_region
// CHECK-NOT:   par_dims[thread_x]
// CHECK-NOT:   par_dims[block_x]
// CHECK:       memref.store
// CHECK-NOT:   par_dims[thread_x]
// CHECK-NOT:   par_dims[block_x]
func.func @sequential_loop(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c128 = arith.constant 128 : index
  acc.parallel num_gangs({%c4 : index}) vector_length(%c128 : index) {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {seq = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
