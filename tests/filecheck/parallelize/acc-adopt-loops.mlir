// RUN: accforge-opt %s --acc-adopt-loops | filecheck %s

// CHECK-LABEL: func.func @in_kernels
// CHECK:       acc.loop control(%[[I:[a-z0-9]+]] : index)
// CHECK-NEXT:    memref.store %arg1, %arg0[%[[I]]]
// CHECK:       } attributes {auto_ =
// CHECK:       acc.loop control(
// CHECK:       } attributes {independent =
// CHECK-NOT:   scf.
func.func @in_kernels(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.kernels {
    scf.for %i = %c0 to %n step %c1 {
      memref.store %x, %a[%i] : memref<?xf32>
    }
    scf.parallel (%i) = (%c0) to (%n) step (%c1) {
      memref.store %x, %a[%i] : memref<?xf32>
    }
    acc.terminator
  }
  return
}

// CHECK-LABEL: func.func @in_parallel
// CHECK-NOT:   acc.loop
// CHECK:       scf.for
func.func @in_parallel(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.parallel {
    scf.for %i = %c0 to %n step %c1 {
      memref.store %x, %a[%i] : memref<?xf32>
    }
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @inside_a_parallel_loop
// CHECK:       acc.loop
// CHECK-NEXT:    scf.for
func.func @inside_a_parallel_loop(%a: memref<?x?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.kernels {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      scf.for %j = %c0 to %n step %c1 {
        memref.store %x, %a[%i, %j] : memref<?x?xf32>
      }
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}
