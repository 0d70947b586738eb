// Each inner point of `to` becomes the mean of three neighbours in `from`.
// No data clause is written: the compiler adds them.
func.func @smooth(%from: memref<?xf32>, %to: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %three = arith.constant 3.0 : f32
  %size = memref.dim %from, %c0 : memref<?xf32>
  %last = arith.subi %size, %c1 : index
  acc.parallel {
    acc.loop gang vector control(%i : index) = (%c1 : index) to (%last : index) step (%c1 : index) {
      %before = arith.subi %i, %c1 : index
      %after = arith.addi %i, %c1 : index
      %left = memref.load %from[%before] : memref<?xf32>
      %middle = memref.load %from[%i] : memref<?xf32>
      %right = memref.load %from[%after] : memref<?xf32>
      %sides = arith.addf %left, %right : f32
      %sum = arith.addf %sides, %middle : f32
      %mean = arith.divf %sum, %three : f32
      memref.store %mean, %to[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
