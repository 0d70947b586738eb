// RUN: accforge-opt %s --acc-compute-lowering --acc-partition-loops --acc-place-private-storage | filecheck %s

// CHECK-LABEL: func.func @written_by_lanes
// CHECK:       %[[BYTES:.*]] = acc.gpu_shared_memory {{.*}}memref<256xi8
// CHECK:       memref.view %[[BYTES]]
// CHECK-NOT:   memref.alloca
func.func @written_by_lanes(%x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  acc.parallel num_gangs({%c4 : index}) vector_length(%c128 : index) {
    %scratch = memref.alloca() : memref<64xf32>
    acc.loop vector control(%i : index) = (%c0 : index) to (%c64 : index) step (%c1 : index) {
      memref.store %x, %scratch[%i] : memref<64xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @too_large_for_shared_memory
// CHECK:       memref.alloc()
// CHECK:       memref.dealloc
func.func @too_large_for_shared_memory(%x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  acc.parallel num_gangs({%c4 : index}) vector_length(%c128 : index) {
    %scratch = memref.alloca() : memref<65536xf32>
    acc.loop vector control(%i : index) = (%c0 : index) to (%c64 : index) step (%c1 : index) {
      memref.store %x, %scratch[%i] : memref<65536xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @only_read_by_lanes
// CHECK-NOT:   acc.gpu_shared_memory
// CHECK:       memref.alloca() : memref<f32>
// CHECK-NOT:   acc.gpu_shared_memory
func.func @only_read_by_lanes(%a: memref<?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  acc.parallel num_gangs({%c4 : index}) vector_length(%c128 : index) {
    %scratch = memref.alloca() : memref<f32>
    memref.store %x, %scratch[] : memref<f32>
    acc.loop vector control(%i : index) = (%c0 : index) to (%c64 : index) step (%c1 : index) {
      %y = memref.load %scratch[] : memref<f32>
      memref.store %y, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
