// The host calls `root`. Device code calls `root_nvidia` on an NVIDIA GPU, and `root_portable` on any other.
//   accforge-opt examples/bind_routine.mlir --acc-bind-routine=device-type=nvidia
acc.routine @root_routine func(@root) bind("root_portable", "root_nvidia" [#acc.device_type<nvidia>]) seq
func.func private @root(f32) -> f32 attributes {acc.routine_info = #acc.routine_info<[@root_routine]>}

func.func @roots(%x: f32, %out: memref<f32>) -> f32 {
  acc.serial {
    %on_device = func.call @root(%x) : (f32) -> f32
    memref.store %on_device, %out[] : memref<f32>
    acc.yield
  }
  %on_host = func.call @root(%x) : (f32) -> f32
  return %on_host : f32
}

gpu.module @device {
  func.func private @root(f32) -> f32 attributes {acc.routine_info = #acc.routine_info<[@root_routine]>}
  gpu.func @fourth_root(%x: f32) -> f32 {
    %once = func.call @root(%x) : (f32) -> f32
    %twice = func.call @root(%once) : (f32) -> f32
    gpu.return %twice : f32
  }
}
