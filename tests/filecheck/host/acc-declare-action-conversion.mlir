// RUN: accforge-opt %s --acc-declare-action-conversion --acc-declare-action-conversion | filecheck %s

!holder = !fir.ref<!fir.box<!fir.heap<i64>>>

// CHECK: @grown({{.*}}) attributes {acc.declare_action}
func.func private @grown(!holder)
func.func private @going(!holder)
func.func private @gone()

// CHECK-LABEL: func.func @life
// CHECK:      fir.call @_FortranAAllocatableAllocate
// CHECK-NEXT: fir.call @grown(%arg0)
// CHECK-NEXT: fir.call @going(%arg0)
// CHECK-NEXT: cuf.deallocate %arg0
// CHECK-NEXT: fir.call @gone()
// CHECK-NEXT: fir.store {{.*}}postAlloc = @elsewhere
// CHECK-NEXT: return
func.func @life(%holder: !holder, %box: !fir.box<!fir.heap<i64>>) {
  %untyped = fir.convert %holder : (!holder) -> !fir.ref<!fir.box<none>>
  fir.call @_FortranAAllocatableAllocate(%untyped) {acc.declare_action = #acc.declare_action<postAlloc = @grown>} : (!fir.ref<!fir.box<none>>) -> ()
  %status = cuf.deallocate %holder : !holder {acc.declare_action = #acc.declare_action<preDealloc = @going, postDealloc = @gone>, data_attr = #cuf.cuda<pinned>} -> i32
  fir.store %box to %holder {acc.declare_action = #acc.declare_action<postAlloc = @elsewhere>} : !holder
  return
}
