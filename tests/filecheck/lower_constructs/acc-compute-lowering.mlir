// RUN: accforge-opt %s --acc-compute-lowering=device-type=nvidia | filecheck %s

// CHECK-LABEL: func.func @all_levels
// CHECK:       acc.kernel_environment dataOperands(%[[DEVICE:.*]] : memref<?xi32>) async(%arg1 : i32)
// CHECK-NEXT:    acc.par_width {{.*}}block_x
// CHECK-NEXT:    acc.par_width {{.*}}block_y
// CHECK-NEXT:    acc.par_width {{.*}}thread_x
// CHECK-NEXT:    acc.compute_region launch({{.*}}) ins({{.*}} = %[[DEVICE]]
// CHECK:           scf.parallel
// CHECK:           } {acc.chunk_size = #acc.chunk_size<2>, acc.par_dims = #acc<par_dims[block_y, thread_y, thread_x]>}
// CHECK:       acc.delete
func.func @all_levels(%x: memref<?xi32>, %n: i32, %count: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2 : i32
  %device = acc.create varPtr(%x : memref<?xi32>) -> memref<?xi32>
  acc.parallel dataOperands(%device : memref<?xi32>) async(%n : i32) num_gangs({%n : i32, %two : i32}) vector_length(%n : i32) {
    acc.loop gang({dim=%two : i32, static=%two : i32}) worker vector control(%i : index) = (%c0 : index) to (%count : index) step (%c1 : index) {
      memref.store %two, %device[%i] : memref<?xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.delete accPtr(%device : memref<?xi32>)
  return
}

// In a kernels construct, a loop may name the width.
// CHECK-LABEL: func.func @width_on_the_loop
// CHECK:       acc.par_width %c64 {{.*}}thread_x
// CHECK:       scf.for
// CHECK:       } {acc.par_dims = #acc<par_dims[thread_x]>}
func.func @width_on_the_loop(%n: i32) {
  %lanes = arith.constant 64 : i32
  acc.kernels {
    acc.loop vector(%lanes : i32) control(%i : i32) = (%n : i32) to (%n : i32) step (%n : i32) {
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}

// A loop without control takes over the loops that it holds.
// CHECK-LABEL: func.func @container
// CHECK:       scf.parallel (%{{.*}}, %{{.*}}) =
// CHECK-NOT:   scf.for
// CHECK:       } {acc.collapse_count = 2 : i64, acc.par_dims = #acc<par_dims[block_x]>}
func.func @container(%n: index) {
  %c1 = arith.constant 1 : index
  acc.parallel {
    acc.loop gang {
      scf.for %i = %c1 to %n step %c1 {
        %twice = arith.addi %n, %n : index
        scf.for %j = %c1 to %twice step %c1 {
        }
      }
      acc.yield
    } attributes {collapse = [2], collapseDeviceType = [#acc.device_type<none>], independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// A triangle is no rectangle, so only its outer loop is spread.
// CHECK-LABEL: func.func @triangle
// CHECK:       scf.parallel (%{{[a-z0-9]+}}) =
// CHECK:       scf.for
func.func @triangle(%n: index) {
  %c1 = arith.constant 1 : index
  acc.parallel {
    acc.loop gang control(%i : index) = (%c1 : index) to (%n : index) step (%c1 : index) {
      scf.for %j = %c1 to %i step %c1 {
      }
      acc.yield
    } attributes {collapse = [2], collapseDeviceType = [#acc.device_type<none>], independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @unstructured
// CHECK:       scf.execute_region
// CHECK:       } {acc.unstructured_independent_loop}
func.func @unstructured(%again: i1) {
  acc.parallel {
    acc.loop {
      cf.br ^top
    ^top:
      cf.cond_br %again, ^top, ^done
    ^done:
      acc.yield
    } attributes {independent = [#acc.device_type<none>], unstructured}
    acc.yield
  }
  return
}

// A condition that no earlier pass has lowered is not lost.
// CHECK-LABEL: func.func @conditional
// CHECK-NEXT:  scf.if %arg0
// CHECK-NEXT:    acc.kernel_environment
// CHECK-NEXT:      acc.par_width {{.*}}sequential
func.func @conditional(%on: i1) {
  acc.serial if(%on) {
    acc.yield
  }
  return
}
