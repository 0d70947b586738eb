// RUN: accforge-opt %s --acc-compute-lowering --acc-lower-hlfir | filecheck %s

// Only device code is lowered.
// CHECK-LABEL: func.func @array_assignment
// CHECK:       hlfir.assign
// CHECK:       acc.compute_region
// CHECK-NOT:   hlfir.
// CHECK:         scf.for
// CHECK:           %[[ELEMENT:.*]] = fir.array_coor
// CHECK-NEXT:      fir.store %{{.*}} to %[[ELEMENT]]
// CHECK-NOT:   hlfir.
func.func @array_assignment(%data: !fir.ref<!fir.array<64xf32>>, %x: f32) {
  %c64 = arith.constant 64 : index
  %shape = fir.shape %c64 : (index) -> !fir.shape<1>
  %a:2 = hlfir.declare %data(%shape) {uniq_name = "a"} : (!fir.ref<!fir.array<64xf32>>, !fir.shape<1>) -> (!fir.ref<!fir.array<64xf32>>, !fir.ref<!fir.array<64xf32>>)
  hlfir.assign %x to %a#0 : f32, !fir.ref<!fir.array<64xf32>>
  acc.serial {
    hlfir.assign %x to %a#0 : f32, !fir.ref<!fir.array<64xf32>>
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @conditional
// CHECK:       fir.if
// CHECK:       acc.compute_region
// CHECK-NEXT:    scf.if
// CHECK-NEXT:      fir.store
func.func @conditional(%out: !fir.ref<f32>, %x: f32, %condition: i1) {
  fir.if %condition {
    hlfir.assign %x to %out : f32, !fir.ref<f32>
  }
  acc.serial {
    fir.if %condition {
      hlfir.assign %x to %out : f32, !fir.ref<f32>
    }
    acc.yield
  }
  return
}
