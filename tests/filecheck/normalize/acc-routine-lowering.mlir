// RUN: accforge-opt %s -acc-routine-lowering=device-type=nvidia -acc-routine-lowering=device-type=nvidia -split-input-file | filecheck %s

// CHECK:      func.func @magnitude(%arg0: i1, %arg1: f32) -> f32 attributes {acc.routine_info
// CHECK:      acc.routine @r func(@magnitude_0)
// CHECK-NEXT: func.func @magnitude_0(%arg0: i1, %arg1: f32) -> f32 attributes {acc.specialized_routine = #acc.specialized_routine<@r, <worker>, "magnitude">}
// CHECK-NEXT:   %[[WIDTH:.*]] = acc.par_width {{.*}}thread_y
// CHECK-NEXT:   %[[RESULT:.*]] = acc.compute_region launch(%{{.*}} = %[[WIDTH]]) ins(%[[NEGATIVE:.*]] = %arg0, %[[X:.*]] = %arg1)
// CHECK-NEXT:     %[[VALUE:.*]] = scf.execute_region
// CHECK-NEXT:       cf.cond_br %[[NEGATIVE]]
// CHECK:            scf.yield %[[X]] : f32
// CHECK:          acc.yield %[[VALUE]] : f32
// CHECK:        return %[[RESULT]] : f32
// CHECK-NOT:  func.func
// CHECK:      // -----
memref.global @named_only : memref<f32>
acc.routine @r func(@magnitude) worker([#acc.device_type<nvidia>])
func.func @magnitude(%negative: i1, %x: f32) -> f32 attributes {acc.routine_info = #acc.routine_info<[@r]>} {
  %unused = memref.get_global @named_only : memref<f32>
  cf.cond_br %negative, ^flip, ^keep
^flip:
  %flipped = arith.negf %x : f32
  return %flipped : f32
^keep:
  return %x : f32
}

// -----

// A routine that is bound to another name needs no device function. One bound to its own name does.
// CHECK-NOT: acc.specialized_routine<@other
// CHECK:     acc.specialized_routine<@own, <seq>, "kept">
acc.routine @other func(@replaced) bind("elsewhere") seq
acc.routine @own func(@kept) bind("kept") seq
func.func @replaced() {
  return
}
func.func @kept() {
  return
}
