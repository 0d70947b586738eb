// In a `kernels` region the compiler decides what runs in parallel, and a remark at each loop says why.
func.func @running_squares(%x: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  acc.kernels {
    // Each iteration has an element of its own.
    acc.loop control(%i : index) = (%c0 : index) to (%c8 : index) step (%c1 : index) {
      %value = memref.load %x[%i] : memref<8xi32>
      %square = arith.muli %value, %value : i32
      memref.store %square, %x[%i] : memref<8xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    // Each iteration reads what the one before it wrote.
    acc.loop control(%i : index) = (%c1 : index) to (%c8 : index) step (%c1 : index) {
      %before = arith.subi %i, %c1 : index
      %so_far = memref.load %x[%before] : memref<8xi32>
      %value = memref.load %x[%i] : memref<8xi32>
      %sum = arith.addi %so_far, %value : i32
      memref.store %sum, %x[%i] : memref<8xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}
