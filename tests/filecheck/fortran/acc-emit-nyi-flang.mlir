// RUN: accforge-opt %s --acc-emit-nyi-flang --verify-diagnostics

func.func @left_over(%x: memref<f64>, %value: f64) {
  // expected-error @below {{not yet implemented: OpenACC operation acc.create}}
  %device = acc.create varPtr(%x : memref<f64>) -> memref<f64>
  // expected-error @below {{not yet implemented: OpenACC enter data directive}}
  acc.enter_data dataOperands(%device : memref<f64>)
  // expected-error @below {{not yet implemented: OpenACC serial directive}}
  acc.serial {
    // expected-error @below {{not yet implemented: OpenACC atomic directive}}
    acc.atomic.write %x = %value : memref<f64>, f64
    acc.yield
  }
  return
}
