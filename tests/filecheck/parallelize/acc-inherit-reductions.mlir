// RUN: accforge-opt %s --acc-inherit-reductions | filecheck %s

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

// CHECK-LABEL: func.func @parallel_loop
// CHECK:       %[[OUTER:.*]] = acc.reduction varPtr(%arg0
// CHECK:       %[[INNER:.*]] = acc.reduction varPtr(%[[OUTER]] : memref<f32>) recipe(@add)
// CHECK-NEXT:  acc.loop gang vector reduction(%[[INNER]] : memref<f32>)
// CHECK-NEXT:    memref.load %[[INNER]][]
func.func @parallel_loop(%s: memref<f32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %partial = acc.reduction varPtr(%s : memref<f32>) recipe(@add) -> memref<f32>
  acc.parallel reduction(%partial : memref<f32>) {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %old = memref.load %partial[] : memref<f32>
      %new = arith.addf %old, %x : f32
      memref.store %new, %partial[] : memref<f32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @sequential_loop
// CHECK:       acc.parallel reduction(
// CHECK-NEXT:    acc.loop control(
func.func @sequential_loop(%s: memref<f32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %partial = acc.reduction varPtr(%s : memref<f32>) recipe(@add) -> memref<f32>
  acc.parallel reduction(%partial : memref<f32>) {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %old = memref.load %partial[] : memref<f32>
      %new = arith.addf %old, %x : f32
      memref.store %new, %partial[] : memref<f32>
      acc.yield
    } attributes {seq = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
