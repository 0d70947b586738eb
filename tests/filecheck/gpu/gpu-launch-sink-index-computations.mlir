// RUN: accforge-opt %s -gpu-launch-sink-index-computations -gpu-kernel-outlining | filecheck %s

// The size of %used is recomputed. That of %other is passed in, because %other itself is not.

// CHECK: func.func @sizes(%[[USED:.*]]: memref<?xindex>, %[[OTHER:.*]]: memref<?xindex>)
// CHECK: %[[KEPT:.*]] = memref.dim %[[OTHER]]
// CHECK: gpu.launch_func {{.*}} args(%[[USED]] : memref<?xindex>, %[[KEPT]] : index)
// CHECK: gpu.func @sizes_kernel(%[[M:.*]]: memref<?xindex>, %[[I:.*]]: index)
// CHECK: %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT: %[[SIZE:.*]] = memref.dim %[[M]], %[[C0]]
// CHECK-NEXT: memref.store %[[SIZE]], %[[M]][%[[I]]]
func.func @sizes(%used: memref<?xindex>, %other: memref<?xindex>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %used, %c0 : memref<?xindex>
  %i = memref.dim %other, %c0 : memref<?xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    memref.store %n, %used[%i] : memref<?xindex>
    gpu.terminator
  }
  return
}
