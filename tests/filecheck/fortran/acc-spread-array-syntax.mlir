// RUN: accforge-opt %s --acc-spread-array-syntax | filecheck %s

// CHECK-LABEL: func.func @in_kernels
// CHECK:       acc.kernels
// CHECK:         acc.loop control(%[[I:.*]] : index)
// CHECK:           %[[ELEMENT:.*]] = fir.array_coor
// CHECK-NEXT:      fir.store %arg1 to %[[ELEMENT]]
// CHECK:         independent
// CHECK-NOT:   hlfir.assign
func.func @in_kernels(%data: !fir.ref<!fir.array<64xf32>>, %x: f32) {
  %c64 = arith.constant 64 : index
  %shape = fir.shape %c64 : (index) -> !fir.shape<1>
  %a:2 = hlfir.declare %data(%shape) {uniq_name = "a"} : (!fir.ref<!fir.array<64xf32>>, !fir.shape<1>) -> (!fir.ref<!fir.array<64xf32>>, !fir.ref<!fir.array<64xf32>>)
  acc.kernels {
    hlfir.assign %x to %a#0 : f32, !fir.ref<!fir.array<64xf32>>
    acc.terminator
  }
  return
}

// CHECK-LABEL: func.func @in_parallel
// CHECK-NOT:   acc.loop
// CHECK:       hlfir.assign
func.func @in_parallel(%data: !fir.ref<!fir.array<64xf32>>, %x: f32) {
  %c64 = arith.constant 64 : index
  %shape = fir.shape %c64 : (index) -> !fir.shape<1>
  %a:2 = hlfir.declare %data(%shape) {uniq_name = "a"} : (!fir.ref<!fir.array<64xf32>>, !fir.shape<1>) -> (!fir.ref<!fir.array<64xf32>>, !fir.ref<!fir.array<64xf32>>)
  acc.parallel {
    hlfir.assign %x to %a#0 : f32, !fir.ref<!fir.array<64xf32>>
    acc.yield
  }
  return
}
