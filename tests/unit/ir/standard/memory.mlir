!matrix = memref<8x16xf32>
#columns = affine_map<(i, j) -> (j, i)>
memref.global "private" constant @table : memref<2x2xf32> = dense<[[1.0, 2.5], [0x7F800000, -0.0]]> {alignment = 64 : i64}
memref.global @flags : memref<3xi1> = dense<[true, false, true]>
memref.global @blank : memref<4xi32> = uninitialized
memref.global "private" @elsewhere : memref<f64>
memref.global @zeros : memref<1000xcomplex<f32>> = dense<(0.0, 1.0)>
func.func @access(%m: !matrix, %i: index, %x: f32, %bytes: memref<?xi8, 3>, %t: memref<4x4xf32, #columns>) {
  %0 = memref.alloc(%i) {alignment = 16 : i64} : memref<?xf32>
  %1 = memref.alloca() : memref<i32, 0>
  %2 = memref.alloca()[%i] : memref<4xf32, strided<[1], offset: ?>>
  %3 = memref.alloca() : memref<4xf32, affine_map<(d0) -> (d0)>>
  %4 = memref.load %m[%i, %i] {nontemporal = true} : !matrix
  memref.store %4, %0[%i] {alignment = 4 : i64, nontemporal = false} : memref<?xf32>
  %5 = memref.atomic_rmw maxnumf %x, %0[%i] : (f32, memref<?xf32>) -> f32
  %6 = memref.generic_atomic_rmw %0[%i] : memref<?xf32> {
  ^bb0(%old: f32):
    %new = arith.mulf %old, %x : f32
    memref.atomic_yield %new : f32
  }
  %7 = memref.realloc %0(%i) : memref<?xf32> to memref<?xf32>
  memref.copy %7, %3 : memref<?xf32> to memref<4xf32>
  memref.prefetch %7[%i], write, locality<2>, data : memref<?xf32>
  memref.dma_start %m[%i, %i], %0[%i], %i, %1[], %i, %i : !matrix, memref<?xf32>, memref<i32>
  memref.dma_wait %1[], %i : memref<i32>
  %bare = "memref.alloc"() : () -> memref<f32>
  memref.dealloc %7 : memref<?xf32>
  %8 = memref.get_global @table : memref<2x2xf32>
  memref.alloca_scope {
  }
  %9 = memref.alloca_scope -> f32 {
    memref.alloca_scope.return %x : f32
  }
  %10 = memref.view %bytes[%i][%i] : memref<?xi8, 3> to memref<?x4xf32, 3>
  return
}
func.func @views(%m: !matrix, %i: index, %shape: memref<1xindex>, %d: memref<?xf32>) {
  %0 = memref.dim %m, %i : !matrix
  %1 = memref.rank %m : !matrix
  %2 = memref.cast %m : !matrix to memref<?x?xf32, strided<[?, 1], offset: ?>>
  %3 = memref.cast %m : !matrix to memref<*xf32>
  %4 = memref.memory_space_cast %m : !matrix to memref<8x16xf32, 1>
  %5 = memref.subview %m[2, 0] [1, 8] [1, 2] : !matrix to memref<8xf32, strided<[2], offset: 32>>
  %6 = memref.subview %m[%i, 0] [%i, 16] [1, 1] : !matrix to memref<?x16xf32, strided<[16, 1], offset: ?>>
  %7 = memref.reinterpret_cast %3 to offset: [0], sizes: [%i, 4], strides: [4, 1] : memref<*xf32> to memref<?x4xf32>
  %8 = memref.collapse_shape %m [[0, 1]] : !matrix into memref<128xf32>
  %9 = memref.expand_shape %d [[0, 1]] output_shape [%i, 4] : memref<?xf32> into memref<?x4xf32>
  %10 = memref.transpose %m (a, b) -> (b, a) : !matrix to memref<16x8xf32, strided<[1, 16]>>
  %11 = memref.reshape %m(%shape) : (!matrix, memref<1xindex>) -> memref<?xf32>
  %12:6 = memref.extract_strided_metadata %m : !matrix -> memref<f32>, index, index, index, index, index
  %13 = memref.extract_aligned_pointer_as_index %m : !matrix -> index
  %14 = memref.assume_alignment %m, 16 : !matrix
  %15:2 = memref.distinct_objects %m, %d : !matrix, memref<?xf32>
  %16 = arith.addi %12#1, %12#5 : index
  return
}
