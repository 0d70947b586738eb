// RUN: accforge-opt %s -symbol-dce | filecheck %s
// RUN: accforge-opt %s -symbol-dce | filecheck %s --check-prefix=GONE

// GONE-NOT: @dead

module attributes {gpu.container_module} {
  // CHECK: @table
  memref.global "private" @table : memref<i32>
  memref.global "private" @dead_table : memref<i32>
  func.func nested @dead_nested()
  func.func private @dead_cycle() {
    %table = memref.get_global @dead_table : memref<i32>
    call @dead_cycle() : () -> ()
    return
  }
  // CHECK: func.func private @helper
  func.func private @helper() {
    %table = memref.get_global @table : memref<i32>
    return
  }
  // CHECK: func.func private @routine
  // CHECK: func.func private @on_device
  acc.routine @info func(@routine) bind("on_device") seq
  func.func private @routine() attributes {acc.routine_info = #acc.routine_info<[@info]>}
  func.func private @on_device()
  // CHECK: gpu.func @kernel
  // CHECK: func.func private @device_helper
  gpu.module @kernels {
    gpu.func @kernel() kernel {
      func.call @device_helper() : () -> ()
      gpu.return
    }
    func.func private @device_helper()
    func.func private @dead_on_device()
  }
  func.func @main() {
    call @helper() : () -> ()
    return
  }
}
