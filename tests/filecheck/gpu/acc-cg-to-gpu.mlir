// RUN: accforge-opt %s --acc-cg-to-gpu --verify-diagnostics --split-input-file | filecheck %s

// CHECK-LABEL: func.func @one_iteration_per_thread
// CHECK:       gpu.launch {{.*}} threads(%[[THREAD:[a-z0-9]+]],
// CHECK-NOT:   scf.parallel
// CHECK:         memref.store %{{.*}}, %arg0[%[[THREAD]]]
// CHECK-NEXT:    gpu.terminator
func.func @one_iteration_per_thread(%a: memref<?xindex>) {
  %c128 = arith.constant 128 : index
  %width = acc.par_width %c128 {par_dim = #acc.par_dim<thread_x>}
  acc.compute_region launch(%lanes = %width) ins(%out = %a) : (memref<?xindex>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.parallel (%i) = (%c0) to (%lanes) step (%c1) {
      memref.store %i, %out[%i] : memref<?xindex>
    } {acc.par_dims = #acc<par_dims[thread_x]>}
    acc.yield
  } {origin = "acc.parallel"}
  return
}

// Any other trip count needs a stride.
// CHECK-LABEL: func.func @more_iterations_than_threads
// CHECK:       gpu.launch {{.*}} threads(%[[THREAD:[a-z0-9]+]],
// CHECK:         %[[STRIDE:.*]] = gpu.block_dim x
// CHECK:         scf.parallel (%{{.*}}) = (%[[THREAD]]) to (%c1000) step (%[[STRIDE]])
// CHECK:         } {acc.par_dims = #acc<par_dims[sequential]>}
func.func @more_iterations_than_threads(%a: memref<?xindex>) {
  %c128 = arith.constant 128 : index
  %width = acc.par_width %c128 {par_dim = #acc.par_dim<thread_x>}
  acc.compute_region launch(%lanes = %width) ins(%out = %a) : (memref<?xindex>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c1000 = arith.constant 1000 : index
    scf.parallel (%i) = (%c0) to (%c1000) step (%c1) {
      memref.store %i, %out[%i] : memref<?xindex>
    } {acc.par_dims = #acc<par_dims[thread_x]>}
    acc.yield
  } {origin = "acc.parallel"}
  return
}

// -----

func.func @region_with_result() {
  // expected-error @below {{a kernel cannot return values}}
  %result = acc.compute_region -> index {
    %c0 = arith.constant 0 : index
    acc.yield %c0 : index
  } {origin = "acc.serial"}
  return
}
