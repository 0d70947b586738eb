// RUN: accforge-opt %s --acc-assign-levels --verify-diagnostics --split-input-file | filecheck %s

// CHECK-LABEL: func.func @single_loop
// CHECK:       acc.loop gang vector control(
func.func @single_loop(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.parallel {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @contiguous_inner_loop
// CHECK:       acc.loop gang control(
// CHECK-NEXT:    acc.loop vector control(
func.func @contiguous_inner_loop(%a: memref<?x?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.parallel {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      acc.loop control(%j : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
        memref.store %x, %a[%i, %j] : memref<?x?xf32>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @short_inner_loop
// CHECK:       acc.loop gang vector control(
// CHECK-NEXT:    acc.loop control(
// CHECK:         } attributes {seq =
func.func @short_inner_loop(%a: memref<?x?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  acc.parallel {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      acc.loop control(%j : index) = (%c0 : index) to (%c3 : index) step (%c1 : index) {
        memref.store %x, %a[%i, %j] : memref<?x?xf32>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @sequential_loop
// CHECK:       acc.loop control(
// CHECK:       } attributes {seq =
func.func @sequential_loop(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.parallel {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {seq = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// -----

func.func @worker_inside_vector(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.parallel {
    acc.loop vector control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      // expected-error @below {{this loop requires the unavailable parallel dimension thread_y}}
      acc.loop worker control(%j : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
