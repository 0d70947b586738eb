// RUN: accforge-opt %s --acc-recipe-materialization --acc-compute-lowering --acc-partition-loops --acc-lower-reductions | filecheck %s

acc.reduction.recipe @add : memref<f32> reduction_operator <add> init {
^bb0(%original: memref<f32>):
  %zero = arith.constant 0.0 : f32
  %copy = memref.alloca() : memref<f32>
  memref.store %zero, %copy[] : memref<f32>
  acc.yield %copy : memref<f32>
} combiner {
^bb0(%into: memref<f32>, %from: memref<f32>):
  %left = memref.load %into[] : memref<f32>
  %right = memref.load %from[] : memref<f32>
  %sum = arith.addf %left, %right : f32
  memref.store %sum, %into[] : memref<f32>
  acc.yield %into : memref<f32>
}

// CHECK-LABEL: func.func @over_blocks_and_threads
// CHECK-NOT:   acc.reduction_combine_region
// CHECK:       gpu.shuffle
// CHECK:       gpu.barrier
// CHECK:       acc.atomic.update
// CHECK:         arith.addf
func.func @over_blocks_and_threads(%s: memref<f32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c128 = arith.constant 128 : index
  acc.parallel num_gangs({%c4 : index}) vector_length(%c128 : index) {
    %partial = acc.reduction varPtr(%s : memref<f32>) recipe(@add) -> memref<f32>
    acc.loop gang vector reduction(%partial : memref<f32>) control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %old = memref.load %partial[] : memref<f32>
      %new = arith.addf %old, %x : f32
      memref.store %new, %partial[] : memref<f32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// One thread needs only the combiner.
// CHECK-LABEL: func.func @one_thread
// CHECK-NOT:   gpu.shuffle
// CHECK-NOT:   acc.atomic.update
// CHECK-NOT:   acc.reduction_combine_region
func.func @one_thread(%s: memref<f32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.serial {
    %partial = acc.reduction varPtr(%s : memref<f32>) recipe(@add) -> memref<f32>
    acc.loop reduction(%partial : memref<f32>) control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %old = memref.load %partial[] : memref<f32>
      %new = arith.addf %old, %x : f32
      memref.store %new, %partial[] : memref<f32>
      acc.yield
    } attributes {seq = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
