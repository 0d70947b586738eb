// RUN: accforge-opt %s -split-input-file -gpu-kernel-outlining | filecheck %s

// Each launch gets a module of its own, with what it reaches. Constant sizes become known sizes.

// CHECK: module attributes {gpu.container_module}
// CHECK: func.func @twice(%[[N:.*]]: index, %[[X:.*]]: f32)
// CHECK: gpu.launch_func @twice_kernel::@twice_kernel {{.*}} args(%[[X]] : f32)
// CHECK: gpu.launch_func @twice_kernel_0::@twice_kernel
// CHECK: gpu.module @twice_kernel {
// CHECK-NEXT: gpu.func @twice_kernel(%[[P:.*]]: f32) workgroup(%[[W:.*]] : memref<8xf32, 3>) kernel attributes {kernel_source_lang = #gpu<kernel_source_lang openacc>, known_block_size = array<i32: 8, 1, 1>}
// CHECK: %[[TX:.*]] = gpu.thread_id x
// CHECK: memref.store %[[P]], %[[W]][%[[TX]]]
// CHECK: gpu.return
// CHECK: func.func @outer
// CHECK: memref.global @state
// CHECK: gpu.module @twice_kernel_0 {
// CHECK: cf.br
// CHECK: gpu.return
// CHECK-NOT: @outer
func.func @outer() {
  %state = memref.get_global @state : memref<f32>
  return
}
memref.global @state : memref<f32> = dense<1.0>
func.func @twice(%n: index, %x: f32) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) workgroup(%tile : memref<8xf32, 3>) {
    memref.store %x, %tile[%tx] : memref<8xf32, 3>
    func.call @outer() : () -> ()
    gpu.terminator
  } {kernelSourceLang = #gpu<kernel_source_lang openacc>}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    cf.br ^last
  ^last:
    gpu.terminator
  }
  return
}

// -----

// A module that exists is added to, and keeps its own version of a symbol. Other modules copy that version.

// CHECK: func.func @host
// CHECK: gpu.launch_func @acc_gpu_module::@host_kernel
// CHECK: gpu.launch_func @acc_gpu_module::@host_kernel_0
// CHECK: gpu.launch_func @named::@named
// CHECK: gpu.module @named
// CHECK: gpu.func @routine()
// CHECK: gpu.module @acc_gpu_module
// CHECK-NEXT: gpu.func @routine()
// CHECK-NOT: func.func
// CHECK: gpu.func @host_kernel()
// CHECK-NOT: func.func
// CHECK: gpu.func @host_kernel_0()
func.func @routine() {
  return
}
func.func @host(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) module(@acc_gpu_module) {
    func.call @routine() : () -> ()
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) module(@acc_gpu_module) {
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) function(@named) {
    func.call @routine() : () -> ()
    gpu.terminator
  }
  return
}
gpu.module @acc_gpu_module {
  gpu.func @routine() {
    gpu.return
  }
}
