// A gang loop cannot stand inside a vector loop. Swap `vector` and `gang` below, and it compiles.
func.func @clear(%grid: memref<16x64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  acc.parallel {
    acc.loop vector control(%i : index) = (%c0 : index) to (%c16 : index) step (%c1 : index) {
      acc.loop gang control(%j : index) = (%c0 : index) to (%c64 : index) step (%c1 : index) {
        memref.store %zero, %grid[%i, %j] : memref<16x64xf32>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
