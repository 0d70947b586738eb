// RUN: accforge-opt %s --acc-to-runtime-calls | filecheck %s

// The clauses act under the directive's `if` and on its queue, and nothing of acc is left.
// CHECK-LABEL: func.func @scale
// CHECK-NOT:     acc.
// CHECK:         scf.if
// CHECK:           call @accforge_wait_all(
// CHECK:           call @accforge_dimension(
// CHECK:           call @accforge_data_enter(
// CHECK-NEXT:    }
// CHECK-NOT:     acc.
// CHECK:         call @accforge_device_address(
// CHECK:         call @accforge_argument_pointer(
// CHECK:         call @accforge_argument_f32(%arg1)
// CHECK:         call @accforge_launch(
// CHECK-NOT:     acc.
// CHECK:         scf.if
// CHECK:           call @accforge_data_exit(
// CHECK:       gpu.func @kernel
// CHECK:       func.func private @accforge_data_enter(i32, i64, i64, i64, !llvm.ptr, !llvm.ptr) -> i64
module attributes {gpu.container_module} {
  func.func @scale(%a: memref<?xf32>, %factor: f32, %wanted: i1) {
    %c1 = arith.constant 1 : index
    %d = acc.copyin varPtr(%a : memref<?xf32>) -> memref<?xf32> {dataClause = #acc<data_clause acc_copy>, name = "a"}
    acc.data if(%wanted) async wait dataOperands(%d : memref<?xf32>) {
      gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%d : memref<?xf32>, %factor : f32)
      acc.terminator
    }
    acc.copyout accPtr(%d : memref<?xf32>) to varPtr(%a : memref<?xf32>) {dataClause = #acc<data_clause acc_copy>}
    return
  }
  gpu.module @kernels {
    gpu.func @kernel(%a: memref<?xf32>, %factor: f32) kernel {
      gpu.return
    }
  }
}
