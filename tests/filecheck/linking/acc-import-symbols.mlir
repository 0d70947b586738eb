// RUN: accforge-opt %s --acc-import-symbols | filecheck %s

// CHECK:       acc.routine @device_callee.routine func(@device_callee) {{.*}}implicit
// CHECK-NEXT:  func.func private @device_callee() attributes {{.*}}accforge.imported = "seq"
func.func private @device_callee()

// CHECK-NEXT:  func.func private @host_callee(){{$}}
func.func private @host_callee()

// CHECK:       func.func private @vector_callee() attributes {{.*}}accforge.imported = "vector"
acc.routine @vector_routine func(@vector_callee) vector
func.func private @vector_callee() attributes {acc.routine_info = #acc.routine_info<[@vector_routine]>}

func.func @caller() {
  func.call @host_callee() : () -> ()
  acc.parallel {
    func.call @device_callee() : () -> ()
    func.call @vector_callee() : () -> ()
    acc.yield
  }
  return
}
