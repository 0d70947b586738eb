// RUN: accforge-opt %s -acc-bind-routine=device-type=nvidia -split-input-file -verify-diagnostics | filecheck %s

// CHECK-LABEL: func.func @caller
// CHECK-NEXT:    call @portable(%arg0)
// CHECK:           func.call @tuned(%arg0)
// CHECK-NEXT:      func.call @tuned(%arg0)
// CHECK-NEXT:      func.call @radeon_only()
// CHECK:       gpu.module @kernels
// CHECK:           func.call @tuned(%arg0)
// CHECK:         func.func private @tuned(f32){{$}}
// CHECK-NEXT:  }
// CHECK-NEXT:  func.func private @tuned(f32){{$}}
// CHECK-NOT:   func.func
// CHECK:       // -----
acc.routine @r func(@portable) bind("plain", "tuned" [#acc.device_type<nvidia>]) seq
acc.routine @s func(@radeon_only) bind("other" [#acc.device_type<radeon>]) seq
func.func private @portable(f32) attributes {acc.routine_info = #acc.routine_info<[@r]>}
func.func private @radeon_only() attributes {acc.routine_info = #acc.routine_info<[@s]>}
func.func @caller(%x: f32) {
  func.call @portable(%x) : (f32) -> ()
  acc.parallel {
    func.call @portable(%x) : (f32) -> ()
    func.call @portable(%x) : (f32) -> ()
    func.call @radeon_only() : () -> ()
    acc.yield
  }
  return
}
gpu.module @kernels {
  func.func private @portable(f32) attributes {acc.routine_info = #acc.routine_info<[@r]>}
  gpu.func @kernel(%x: f32) kernel {
    func.call @portable(%x) : (f32) -> ()
    gpu.return
  }
}

// -----

acc.routine @one func(@twice) seq
acc.routine @two func(@twice) vector
func.func private @twice() attributes {acc.routine_info = #acc.routine_info<[@one, @two]>}
func.func @caller() {
  func.call @twice() : () -> ()
  acc.serial {
    // expected-error @below {{not yet implemented: multiple `acc routine`s}}
    func.call @twice() : () -> ()
    acc.yield
  }
  return
}
