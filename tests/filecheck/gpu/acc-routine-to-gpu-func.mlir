// RUN: accforge-opt %s -acc-routine-lowering -acc-routine-to-gpu-func -split-input-file -verify-diagnostics | filecheck %s

// CHECK:      module attributes {gpu.container_module}
// CHECK:        func.func @scale() -> f32
// CHECK-NOT:    func.func @device_only
// CHECK:        acc.routine @r func(@scale)
// CHECK-NOT:    func.func
// CHECK:        gpu.module @acc_gpu_module {
// CHECK-NEXT:     gpu.func @scale() -> f32
// CHECK:            memref.get_global @factor
// CHECK:            gpu.return %{{.*}} : f32
// CHECK:          gpu.func @device_only()
// CHECK:            func.call @scale()
// CHECK:          memref.global constant @factor
// CHECK-NEXT:     func.func private @bound()
memref.global constant @factor : memref<f32> = dense<2.0>
acc.routine @r func(@scale) seq
acc.routine @s func(@device_only) seq nohost
acc.routine @t func(@bound) bind("elsewhere") seq
func.func @bound() attributes {acc.routine_info = #acc.routine_info<[@t]>} {
  return
}
func.func @scale() -> f32 attributes {acc.routine_info = #acc.routine_info<[@r]>} {
  %address = memref.get_global @factor : memref<f32>
  %factor = memref.load %address[] : memref<f32>
  return %factor : f32
}
func.func @device_only() attributes {acc.routine_info = #acc.routine_info<[@s]>} {
  %factor = func.call @scale() : () -> f32
  func.call @bound() : () -> ()
  return
}

// -----

func.func private @host_only()
acc.routine @r func(@careless) seq
func.func @careless() {
  // expected-error @below {{Unsupported call in acc routine}}
  func.call @host_only() : () -> ()
  return
}
