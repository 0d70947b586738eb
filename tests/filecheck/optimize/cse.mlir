// RUN: accforge-opt %s -pass-pipeline='builtin.module(func.func(cse))' | filecheck %s

// CHECK-LABEL: @runtime_state_is_not_memory
// CHECK-NEXT: %[[A:.*]] = memref.load
// CHECK-NEXT: %[[P:.*]] = acc.getdeviceptr
// CHECK-NEXT: acc.set
// CHECK-NEXT: %[[Q:.*]] = acc.getdeviceptr
// CHECK-NEXT: acc.wait
// CHECK-NEXT: %[[B:.*]] = memref.load
// CHECK-NEXT: return %[[A]], %[[A]], %[[B]], %[[P]], %[[P]], %[[Q]]
func.func @runtime_state_is_not_memory(%m: memref<i8>, %n: i32) -> (i8, i8, i8, memref<i8>, memref<i8>, memref<i8>) {
  %a = memref.load %m[] : memref<i8>
  %p = acc.getdeviceptr varPtr(%m : memref<i8>) -> memref<i8>
  %q = acc.getdeviceptr varPtr(%m : memref<i8>) -> memref<i8>
  acc.set device_num(%n : i32)
  %r = acc.getdeviceptr varPtr(%m : memref<i8>) -> memref<i8>
  %b = memref.load %m[] : memref<i8>
  acc.wait
  %c = memref.load %m[] : memref<i8>
  return %a, %b, %c, %p, %q, %r : i8, i8, i8, memref<i8>, memref<i8>, memref<i8>
}

// CHECK-LABEL: @each_mapping_counts
// CHECK-COUNT-2: acc.copyin
// CHECK: memref.load
// CHECK: acc.serial
// CHECK: memref.load
func.func @each_mapping_counts(%m: memref<i8>, %v: i8) -> (i8, i8) {
  %p = acc.copyin varPtr(%m : memref<i8>) -> memref<i8>
  %q = acc.copyin varPtr(%m : memref<i8>) -> memref<i8>
  %a = memref.load %m[] : memref<i8>
  acc.serial {
    memref.store %v, %p[] : memref<i8>
    acc.yield
  }
  %b = memref.load %m[] : memref<i8>
  return %a, %b : i8, i8
}

// CHECK-LABEL: @isolated
// CHECK: arith.constant 7
// CHECK: acc.compute_region
// CHECK-NEXT: arith.constant 7
func.func @isolated(%m: memref<i8>) -> i8 {
  %outer = arith.constant 7 : i8
  acc.compute_region ins(%inner = %m) : (memref<i8>) {
    %seven = arith.constant 7 : i8
    memref.store %seven, %inner[] : memref<i8>
    acc.yield
  } {origin = "acc.serial"}
  return %outer : i8
}

// CHECK-LABEL: @all_bits_of_a_float_count
// CHECK-COUNT-4: arith.constant
func.func @all_bits_of_a_float_count() -> (f128, f128, f32, f32) {
  %a = arith.constant 0x3FFF0000000000000000000000000001 : f128
  %b = arith.constant 0x3FFF0000000000000000000000000002 : f128
  %c = arith.constant 0.0 : f32
  %d = arith.constant -0.0 : f32
  return %a, %b, %c, %d : f128, f128, f32, f32
}
