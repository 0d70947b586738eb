// RUN: accforge-opt %s --acc-embed-device-code --verify-diagnostics --split-input-file | filecheck %s

// CHECK-NOT:   gpu.container_module
// CHECK:       func.func @host
// CHECK-NOT:   gpu.module @acc_gpu_module {{[{]$}}
// CHECK:       llvm.mlir.global weak constant @accforge_unit_{{[0-9a-f]+}}("// accforge device code {{.*}}gpu.func @kernel{{.*}}section = "accforge_device_code"
module attributes {gpu.container_module} {
  func.func @host() {
    return
  }
  gpu.module @acc_gpu_module {
    gpu.func @kernel() kernel {
      gpu.return
    }
  }
}

// -----

// CHECK:       func.func @no_device_code
// CHECK-NOT:   llvm.mlir.global
func.func @no_device_code() {
  return
}

// -----

func.func @not_lowered() {
  // expected-error @below {{'acc.wait' is still in host code}}
  acc.wait
  return
}
