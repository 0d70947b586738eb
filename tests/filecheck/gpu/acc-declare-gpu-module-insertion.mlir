// RUN: accforge-opt %s -acc-declare-gpu-module-insertion -acc-declare-gpu-module-insertion -split-input-file -verify-diagnostics | filecheck %s
// RUN: accforge-opt %s -acc-declare-gpu-module-insertion=cuda-unified=true -split-input-file -verify-diagnostics | filecheck %s --check-prefix=UNIFIED

// CHECK:        gpu.module @acc_gpu_module {
// CHECK-NEXT:     memref.global @early : memref<i32> = dense<1> {acc.declare
// CHECK-NEXT:     memref.global @resident : memref<i32> = dense<2> {acc.declare
// CHECK-NEXT:   }
// UNIFIED:      gpu.module @acc_gpu_module {
// UNIFIED-NEXT:   memref.global @early : memref<i32> {acc.declare
// UNIFIED-NEXT:   memref.global @resident : memref<i32> = dense<2> {acc.declare
memref.global @early : memref<i32> = dense<1> {acc.declare = #acc.declare<dataClause = acc_copyin>}
memref.global @resident : memref<i32> = dense<2> {acc.declare = #acc.declare<dataClause = acc_declare_device_resident>}
memref.global @host_only : memref<i32> = dense<3>
gpu.module @acc_gpu_module {
  memref.global @early : memref<i32> = dense<1>
}

// -----

// expected-error @below {{duplicate global symbol 'clash' in gpu module}}
memref.global @clash : memref<i32> {acc.declare = #acc.declare<dataClause = acc_create>}
gpu.module @acc_gpu_module {
  memref.global @clash : memref<f32>
}
