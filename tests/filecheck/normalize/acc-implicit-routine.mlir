// RUN: accforge-opt %s -acc-implicit-routine=device-type=nvidia -split-input-file -verify-diagnostics | filecheck %s

// The name @acc_routine_0 is taken, @odd and @even call each other, and only the host calls @report.
// CHECK:      acc.routine @acc_routine_2 func(@odd) implicit
// CHECK-NEXT: func.func @odd() attributes {acc.routine_info = #acc.routine_info<[@acc_routine_2]>}
// CHECK:      acc.routine @acc_routine_1 func(@even) implicit
// CHECK-NOT:  acc.routine @
// CHECK:      func.func private @report(){{$}}
func.func private @acc_routine_0()
func.func @odd() {
  func.call @even() : () -> ()
  return
}
func.func @even() {
  func.call @odd() : () -> ()
  return
}
func.func @start() {
  func.call @report() : () -> ()
  acc.kernels {
    func.call @even() : () -> ()
    acc.terminator
  }
  return
}
func.func private @report()

// -----

// The bound function goes to the device with its callees. The host's function and its callees do not.
// CHECK:     func.func private @host_only(){{$}}
// CHECK:     acc.routine @acc_routine_1 func(@fast) implicit
// CHECK:     acc.routine @acc_routine_2 func(@helper) implicit
acc.routine @r func(@slow) bind(@fast [#acc.device_type<nvidia>]) seq
func.func private @host_only()
func.func @slow() attributes {acc.routine_info = #acc.routine_info<[@r]>} {
  func.call @host_only() : () -> ()
  return
}
func.func @fast() {
  func.call @helper() : () -> ()
  return
}
func.func @helper() {
  return
}

// -----

func.func private @unknown()
func.func @middle() {
  // expected-error @below {{Calls in acc routine must also be marked with acc routine: "unknown"}}
  func.call @unknown() : () -> ()
  return
}
func.func @start() {
  acc.serial {
    func.call @middle() : () -> ()
    // expected-error @below {{Calls in an acc compute region must be marked with acc routine: "unknown"}}
    func.call @unknown() : () -> ()
    acc.yield
  }
  return
}
