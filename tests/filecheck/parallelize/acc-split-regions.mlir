// RUN: accforge-opt %s --acc-split-regions | filecheck %s

// CHECK-LABEL: func.func @two_nests
// CHECK:       acc.kernels
// CHECK-NEXT:    acc.loop
// CHECK-NOT:     acc.loop
// CHECK:       acc.kernels
// CHECK-NEXT:    acc.loop
func.func @two_nests(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.kernels {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.loop control(%i : index) = (%c1 : index) to (%n : index) step (%c1 : index) {
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}

// CHECK-LABEL: func.func @explicit_gangs
// CHECK:       acc.parallel
// CHECK-NOT:   acc.parallel
func.func @explicit_gangs(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  acc.parallel num_gangs({%c4 : index}) {
    acc.loop gang control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.loop gang control(%i : index) = (%c1 : index) to (%n : index) step (%c1 : index) {
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
