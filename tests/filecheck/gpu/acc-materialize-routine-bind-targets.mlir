// RUN: accforge-opt %s -acc-materialize-routine-bind-targets | filecheck %s --check-prefix=ALL
// RUN: accforge-opt %s -acc-materialize-routine-bind-targets=device-type=nvidia \
// RUN:   '-acc-bind-routine=device-type=nvidia require-materialized=true' | filecheck %s --check-prefix=ONE
// RUN: not accforge-opt %s -acc-bind-routine=require-materialized=true 2>&1 | filecheck %s --check-prefix=MISSING

// ALL:      func.call @portable()
// ALL:      func.func private @plain()
// ALL-NEXT: func.func private @tuned()
// ALL-NOT:  func.func

// ONE:      func.call @tuned()
// ONE-NOT:  func.func private @plain
// ONE:      func.func private @tuned()

// MISSING: error: string-bound ACC routine target 'plain' selected for device type 'none' was not materialized
acc.routine @r func(@portable) bind("plain", "tuned" [#acc.device_type<nvidia>]) seq
acc.routine @s func(@never_on_device) bind("unneeded") seq
func.func private @portable() attributes {acc.routine_info = #acc.routine_info<[@r]>}
func.func private @never_on_device() attributes {acc.routine_info = #acc.routine_info<[@s]>}
func.func @caller() {
  func.call @never_on_device() : () -> ()
  acc.serial {
    func.call @portable() : () -> ()
    acc.yield
  }
  return
}
