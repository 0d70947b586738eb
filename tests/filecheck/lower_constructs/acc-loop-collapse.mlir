// RUN: accforge-opt %s --acc-loop-collapse | filecheck %s

// CHECK-LABEL: func.func @strided
// CHECK:       scf.parallel (%[[FLAT:.*]]) = (%c0{{.*}}) to (%c12) step
// CHECK:         %[[COLUMN:.*]] = arith.remsi %[[FLAT]], %c4
// CHECK:         %[[TRIP:.*]] = arith.divsi %[[FLAT]], %c4
// CHECK-NEXT:    %[[ROW:.*]] = arith.muli %[[TRIP]], %c2
// CHECK-NEXT:    memref.store %[[ROW]], %{{.*}}[%[[ROW]], %[[COLUMN]]]
// CHECK:       } {acc.collapse_count = 2 : i64, acc.par_dims = #acc<par_dims[block_x]>}
// CHECK:       scf.parallel (%{{.*}}, %{{.*}}) =
func.func @strided(%x: memref<5x4xindex>, %n: index) {
  acc.compute_region ins(%a = %x) : (memref<5x4xindex>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    scf.parallel (%i, %j) = (%c0, %c0) to (%c5, %c4) step (%c2, %c1) {
      memref.store %i, %a[%i, %j] : memref<5x4xindex>
    } {acc.par_dims = #acc<par_dims[block_x]>}
    acc.yield
  } {origin = "acc.parallel"}
  scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {
  }
  return
}
