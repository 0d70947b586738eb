// y = A x. Each row goes to a gang, whose vector lanes add up its products in a reduction.
acc.reduction.recipe @add : memref<f32> reduction_operator <add> init {
^bb0(%original: memref<f32>):
  %zero = arith.constant 0.0 : f32
  %partial = memref.alloca() : memref<f32>
  memref.store %zero, %partial[] : memref<f32>
  acc.yield %partial : memref<f32>
} combiner {
^bb0(%into: memref<f32>, %from: memref<f32>):
  %a = memref.load %into[] : memref<f32>
  %b = memref.load %from[] : memref<f32>
  %both = arith.addf %a, %b : f32
  memref.store %both, %into[] : memref<f32>
  acc.yield %into : memref<f32>
}

func.func @matvec(%a: memref<?x?xf32>, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %a, %c0 : memref<?x?xf32>
  %columns = memref.dim %a, %c1 : memref<?x?xf32>
  acc.parallel {
    acc.loop gang control(%i : index) = (%c0 : index) to (%rows : index) step (%c1 : index) {
      %zero = arith.constant 0.0 : f32
      %dot = memref.alloca() : memref<f32>
      memref.store %zero, %dot[] : memref<f32>
      %partial = acc.reduction varPtr(%dot : memref<f32>) recipe(@add) -> memref<f32> {name = "dot"}
      acc.loop vector reduction(%partial : memref<f32>)
          control(%j : index) = (%c0 : index) to (%columns : index) step (%c1 : index) {
        %a_ij = memref.load %a[%i, %j] : memref<?x?xf32>
        %x_j = memref.load %x[%j] : memref<?xf32>
        %product = arith.mulf %a_ij, %x_j : f32
        %old = memref.load %partial[] : memref<f32>
        %new = arith.addf %old, %product : f32
        memref.store %new, %partial[] : memref<f32>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      %y_i = memref.load %dot[] : memref<f32>
      memref.store %y_i, %y[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
