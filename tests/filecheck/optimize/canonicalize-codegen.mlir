// RUN: accforge-opt %s -canonicalize=test-convergence | filecheck %s

// A loop of one iteration still says that one thread runs it.
// CHECK-LABEL: @inputs
// CHECK: acc.compute_region launch({{.*}}) ins(%[[OUT:[a-z0-9]*]] = %arg0) : (memref<4xindex>) {
// CHECK-NEXT: arith.constant 0
// CHECK-NEXT: arith.constant 1
// CHECK-NEXT: scf.parallel
// CHECK-NEXT: memref.store %{{.*}}, %[[OUT]]
func.func @inputs(%out: memref<4xindex>, %n: index) {
  %width = acc.par_width %n {par_dim = #acc.par_dim<thread_x>}
  acc.compute_region launch(%w = %width) ins(%unused = %out, %size = %n, %used = %out) : (memref<4xindex>, index, memref<4xindex>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
      memref.store %i, %used[%i] : memref<4xindex>
      scf.reduce
    } {acc.par_dims = #acc<par_dims[thread_x]>}
    acc.yield
  } {origin = "acc.parallel"}
  return
}

// CHECK-LABEL: @round_trip_that_loses_bits
// CHECK-COUNT-2: arith.index_cast
func.func @round_trip_that_loses_bits(%n: index) -> index {
  %narrow = arith.index_cast %n : index to i8
  %wide = arith.index_cast %narrow : i8 to index
  return %wide : index
}

// CHECK-LABEL: @fortran
// CHECK-NEXT: %[[THREE:.*]] = arith.constant -3 : index
// CHECK-NEXT: fir.declare
// CHECK-NEXT: fir.load %arg2
// CHECK-NEXT: fir.convert %arg3 : (i64) -> i32
// CHECK-NEXT: %[[CUT:.*]] = fir.convert
// CHECK-NEXT: return %[[THREE]], %arg1, %arg0, %[[CUT]]
func.func @fortran(%a: !fir.ref<i32>, %flag: i1, %v: !fir.ref<i32, volatile>, %n: i64) -> (index, i1, !fir.ref<i32>, i64) {
  %declared = fir.declare %a {uniq_name = "_QFEa"} : (!fir.ref<i32>) -> !fir.ref<i32>
  %unused = fir.load %a : !fir.ref<i32>
  %needed = fir.load %v : !fir.ref<i32, volatile>
  %three = arith.constant -3 : i32
  %index = fir.convert %three : (i32) -> index
  %logical = fir.convert %flag : (i1) -> !fir.logical<4>
  %bit = fir.convert %logical : (!fir.logical<4>) -> i1
  %box = fir.embox %a : (!fir.ref<i32>) -> !fir.box<i32>
  %address = fir.box_addr %box : (!fir.box<i32>) -> !fir.ref<i32>
  %narrow = fir.convert %n : (i64) -> i32
  %wide = fir.convert %narrow : (i32) -> i64
  return %index, %bit, %address, %wide : index, i1, !fir.ref<i32>, i64
}

// CHECK-LABEL: @widened_twice
// CHECK-NEXT: fir.convert %arg0 : (i32) -> index
// CHECK-NEXT: return
func.func @widened_twice(%n: i32) -> index {
  %wide = fir.convert %n : (i32) -> i64
  %index = fir.convert %wide : (i64) -> index
  return %index : index
}
