// RUN: accforge-opt %s -offload-target-verifier -split-input-file -verify-diagnostics

func.func @mapped(%a: memref<8xf32>, %v: f32, %i: index) {
  %device = acc.create varPtr(%a : memref<8xf32>) -> memref<8xf32>
  %view = memref.cast %device : memref<8xf32> to memref<?xf32>
  acc.serial dataOperands(%device : memref<8xf32>) {
    memref.store %v, %view[%i] : memref<?xf32>
    acc.yield
  }
  return
}

// -----

func.func @unmapped(%v: f32) {
  // expected-note @below {{value: 'sum', of type 'memref<f32>'}}
  %sum = memref.alloca() {acc.var_name = #acc.var_name<"sum">} : memref<f32>
  // expected-error @below {{offload target verifier failed due to 1 illegal live-in value(s)}}
  acc.serial {
    memref.store %v, %sum[] : memref<f32>
    acc.yield
  }
  return
}

// -----

memref.global @on_host : memref<f32>
acc.routine @r func(@wrapper) bind("promised") seq
func.func private @wrapper() attributes {acc.routine_info = #acc.routine_info<[@r]>}
func.func private @promised()
func.func private @plain()

func.func @symbols() {
  // expected-error @below {{illegal symbol(s): on_host, plain}}
  acc.serial {
    %address = memref.get_global @on_host : memref<f32>
    func.call @promised() : () -> ()
    func.call @plain() : () -> ()
    acc.yield
  }
  return
}
