func.func @device(%x: memref<f32>, %row: memref<4xf32>, %n: index, %stream: !gpu.async.token) -> (i1, f32) {
  %lanes = acc.par_width %n {par_dim = #acc.par_dim<thread_x>}
  %blocks = acc.par_width par_dim(#acc.par_dim<block_x>)
  %handle = acc.privatize {acc.active_par_dims = #acc<active_par_dims[]>} : () -> !acc.private_type<memref<f32>>
  %all = acc.unwrap_private %handle : !acc.private_type<memref<f32>> to memref<?xf32>
  %results:2 = acc.compute_region stream(%stream : !gpu.async.token) launch(%width = %lanes, %grid = %blocks)
      ins(%total = %x, %sums = %row, %storage = %handle) : (memref<f32>, memref<4xf32>, !acc.private_type<memref<f32>>)
      -> (i1, f32) {
    %mine = acc.private_local %storage : (!acc.private_type<memref<f32>>) -> memref<f32>
    %tile = acc.gpu_shared_memory(%width) {num_copies = 2, static_upper_bound_bytes = 64}
        : (index) -> memref<?xf32, #gpu.address_space<workgroup>>
    %bounds = acc.bounds extent(%width : index)
    %partial = acc.reduction_init %total bounds(%bounds) <minimumf> : memref<f32> {
      acc.yield %mine : memref<f32>
    }
    %value = memref.load %partial[] : memref<f32>
    acc.reduction_accumulate %value to %partial <mul> par_dims(#acc<par_dims[thread_x]>) : f32 -> memref<f32>
    acc.reduction_accumulate_array %sums bounds(%bounds) <add> : memref<4xf32> {par_dims = #acc<par_dims[block_x]>}
    acc.predicate_region {
      acc.reduction_combine %partial into %total <max> par_dims(#acc<par_dims[block_x]>) : memref<f32>
      acc.reduction_combine_region %partial into %total : memref<f32> {
        memref.store %value, %total[] : memref<f32>
      }
    } {acc.chunk_size = #acc.chunk_size<3>, acc.gpu_block_redundant = #acc.gpu_block_redundant}
    %here = acc.on_device %grid : index -> i1
    acc.yield %here, %value : i1, f32
  } {origin = "acc.parallel", kernel_func_name = @kernel}
  return %results#0, %results#1 : i1, f32
}
