// RUN: accforge-opt %s --acc-prepare-host-binds | filecheck %s

// CHECK:       acc.routine @gpu_only func(@f) {{.*}}accforge.host_target = @_QM.host.Pf
// CHECK:       acc.routine @_QM.host.Pf.routine func(@_QM.host.Pf) seq{{ *$}}
// CHECK-NEXT:  func.func @_QM.host.Pf(%arg0: f32)
// CHECK-NEXT:    arith.negf
acc.routine @gpu_only func(@f) bind(@tuned [#acc.device_type<nvidia>]) seq
func.func @f(%x: f32) -> f32 attributes {acc.routine_info = #acc.routine_info<[@gpu_only]>} {
  %negated = arith.negf %x : f32
  return %negated : f32
}

// The host and the GPU have the same target, so `@g` needs no variant.
// CHECK:       acc.routine @all_devices func(@g) bind(@tuned) seq{{ *$}}
// CHECK-NOT:   host.Pg
acc.routine @all_devices func(@g) bind(@tuned) seq
func.func private @g(f32) -> f32 attributes {acc.routine_info = #acc.routine_info<[@all_devices]>}
func.func private @tuned(f32) -> f32
