// RUN: accforge-opt %s --acc-link-device-code --verify-diagnostics --split-input-file | filecheck %s

// CHECK:       gpu.module @acc_gpu_module
// CHECK-NEXT:    gpu.func @kernel() kernel
// CHECK-NEXT:      func.call @callee()
// CHECK:         gpu.func @callee()
// CHECK-NOT:     @unreachable
// CHECK-NOT:   gpu.module @acc_gpu_module {{[{]$}}
module {
  gpu.module @acc_gpu_module {
    func.func private @callee() attributes {accforge.imported = "seq"}
    gpu.func @kernel() kernel {
      func.call @callee() : () -> ()
      gpu.return
    }
  }
}
module {
  gpu.module @acc_gpu_module {
    gpu.func @callee() {
      gpu.return
    }
    gpu.func @unreachable() {
      gpu.return
    }
  }
}

// -----

gpu.module @acc_gpu_module {
  func.func private @undefined() attributes {accforge.imported = "seq"}
  gpu.func @kernel() kernel {
    // expected-error @below {{no file of the program has device code for 'undefined'}}
    func.call @undefined() : () -> ()
    gpu.return
  }
}
