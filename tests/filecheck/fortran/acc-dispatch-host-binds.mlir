// RUN: accforge-opt %s --acc-prepare-host-binds --acc-dispatch-host-binds | filecheck %s

acc.routine @gpu_only func(@f) bind(@tuned [#acc.device_type<nvidia>]) seq
func.func @f(%x: f32) -> f32 attributes {acc.routine_info = #acc.routine_info<[@gpu_only]>} {
  %negated = arith.negf %x : f32
  return %negated : f32
}

acc.routine @all_devices func(@g) bind(@tuned) seq
func.func private @g(f32) -> f32 attributes {acc.routine_info = #acc.routine_info<[@all_devices]>}
func.func private @tuned(f32) -> f32

// CHECK-LABEL: func.func @caller
// CHECK-NEXT:    fir.call @f(
// CHECK-NEXT:    acc.serial
// CHECK:           fir.call @accforge_acc_on_device(
// CHECK:           scf.if
// CHECK-NEXT:        fir.call @_QM.host.Pf(
// CHECK:           } else {
// CHECK-NEXT:        fir.call @f(
// CHECK-NOT:       scf.if
// CHECK:           fir.call @g(
func.func @caller(%x: f32) {
  %on_host = fir.call @f(%x) : (f32) -> f32
  acc.serial {
    %dispatched = fir.call @f(%x) : (f32) -> f32
    %direct = fir.call @g(%x) : (f32) -> f32
    acc.yield
  }
  return
}
