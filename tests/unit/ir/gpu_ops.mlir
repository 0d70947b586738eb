module attributes {gpu.container_module} {
  func.func @host(%n: index, %m: memref<?xf32>, %s: i32, %w: i64, %u: memref<*xf32>) {
    %t0 = gpu.wait async
%k = arith.constant 2 : index
    %t1 = gpu.launch async [%t0] clusters(%cx, %cy, %cz) in (%ca = %k, %cb = %k, %cc = %k) blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) dynamic_shared_memory_size %s module(@m) function(@f) workgroup(%a : memref<4xf32, #gpu.address_space<workgroup>>) private(%b : memref<1xf32, 5>) {
      "other.use"(%cx, %ca, %bx, %gx, %tx, %sx, %a, %b, %w) : (index,index,index,index,index,index,memref<4xf32, #gpu.address_space<workgroup>>,memref<1xf32, 5>, i64) -> ()
      gpu.terminator
    } {note = 1}
    %c4 = arith.constant 4 : index
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c4, %gz = %c4) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c4, %sz = %c4) {
      gpu.terminator
    }
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c4, %gz = %c4) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c4, %sz = %c4) module(@kernels) {
      gpu.terminator
    }
    %t2 = gpu.launch_func async [%t0, %t1] @kernels::@k clusters in (%n, %n, %n) blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %s args(%m : memref<?xf32>, %s : i32)
    gpu.launch_func <%w : i64> @kernels::@k blocks in (%w, %w, %w) threads in (%w, %w, %w) : i64 args(%m : memref<?xf32>, %s : i32) {x}
    %d, %t3 = gpu.alloc async [%t2] (%n) : memref<?xf32>
    %e = gpu.alloc host_shared () : memref<3xf32>
    %t4 = gpu.memcpy async [%t3] %d, %m : memref<?xf32>, memref<?xf32>
    gpu.memcpy %d, %m : memref<?xf32>, memref<?xf32>
    %z = arith.constant 0.0 : f32
    gpu.memset %d, %z : memref<?xf32>, f32
    gpu.dealloc %e : memref<3xf32>
    gpu.wait [%t4]
    gpu.wait
    gpu.host_register %u : memref<*xf32>
    gpu.set_default_device %s
    return
  }
  gpu.module @kernels [#nvvm.target<O = 3, chip = "sm_90">] attributes {a} {
    gpu.func @k(%m: memref<?xf32> {x.y}, %s: i32) workgroup(%a : memref<4xf32, 3> {llvm.align = 16}) private(%b : memref<1xf32, 5>) kernel attributes {known_block_size = array<i32: 32, 1, 1>, zz} {
      %0 = gpu.thread_id x upper_bound 32
      %1 = gpu.cluster_dim_blocks y
      %2 = gpu.lane_id upper_bound 3
      %3 = gpu.subgroup_id : index
      %g = gpu.global_id z
      %4, %5 = gpu.shuffle xor %s, %s, %s : i32
      %6 = gpu.all_reduce add %s uniform {} : (i32) -> i32
      %7 = gpu.all_reduce %s { ^bb0(%x: i32, %y: i32): gpu.yield %x : i32 } : (i32) -> i32
      %8 = gpu.subgroup_reduce add %s cluster(size = 4, stride = 2) : (i32) -> i32
      %9 = gpu.subgroup_reduce add %s uniform : (i32) -> i32
      %10 = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      gpu.printf "a %d\n", %s, %0 : i32, index
      gpu.printf "a"
      gpu.barrier
      gpu.return
    }
    gpu.func @h(%s: i32) -> i32 { gpu.return %s : i32 }
  }
  gpu.module @e <#gpu.select_object<1>> {}
}
