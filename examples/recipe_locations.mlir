// Two reductions share one recipe. Each inlined copy of it gets the line of its own clause, in the IR and in the PTX.
//   accforge-opt examples/recipe_locations.mlir --acc-recipe-materialization --mlir-print-debuginfo --mlir-print-local-scope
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

func.func @moments(%x: memref<?xf32>, %sum: memref<f32>, %squares: memref<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = memref.dim %x, %c0 : memref<?xf32>
  %s = acc.reduction varPtr(%sum : memref<f32>) recipe(@add) -> memref<f32> {name = "sum"}
  %q = acc.reduction varPtr(%squares : memref<f32>) recipe(@add) -> memref<f32> {name = "squares"}
  acc.parallel reduction(%s, %q : memref<f32>, memref<f32>) {
    acc.loop gang control(%i : index) = (%c0 : index) to (%size : index) step (%c1 : index) {
      %value = memref.load %x[%i] : memref<?xf32>
      %square = arith.mulf %value, %value : f32
      %old_s = memref.load %s[] : memref<f32>
      %old_q = memref.load %q[] : memref<f32>
      %new_s = arith.addf %old_s, %value : f32
      %new_q = arith.addf %old_q, %square : f32
      memref.store %new_s, %s[] : memref<f32>
      memref.store %new_q, %q[] : memref<f32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
