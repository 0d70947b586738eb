// Exchanges between the threads of a warp or a block. The last warp of a block may be partial.

// af_thread_rank: the thread's place in its block. Warps are runs of 32 places.
ACCFORGE_FN u32 af_thread_rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }

// af_block_threads: the size of the block.
ACCFORGE_FN u32 af_block_threads() { return blockDim.x * blockDim.y * blockDim.z; }

// af_warp_lanes: how many lanes this warp has.
ACCFORGE_FN u32 af_warp_lanes() {
  const u32 left = af_block_threads() - af_thread_rank() / 32 * 32;
  return left < 32 ? left : 32;
}

// af_lane_mask: names the first lanes of a warp.
ACCFORGE_FN u32 af_lane_mask(u32 lanes) { return lanes < 32 ? (1u << lanes) - 1 : ~0u; }

// af_each_word: passes a value of any type through a function of 32 bits.
template <class T, class F> ACCFORGE_FN T af_each_word(T value, F function) {
  u32 words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
  for (u32 &word : words) word = function(word);
  memcpy(&value, words, sizeof value);
  return value;
}

// af_shuffle: the value of lane `source`, among the first `lanes`. A lane with no such source keeps its own.
template <class T> ACCFORGE_FN T af_shuffle(T value, u32 source, u32 lanes) {
  const u32 lane = af_thread_rank() % 32;
  if (lane >= lanes) return value;
  if (source >= lanes) source = lane;
  return af_each_word(value, [=](u32 word) { return __shfl_sync(af_lane_mask(lanes), word, source); });
}

// af_warp_reduce: combines each cluster of `size` lanes that lie `stride` apart. All of its lanes get the result.
template <class T, class F> ACCFORGE_FN T af_warp_reduce(T value, F combine, u32 size, u32 stride) {
  const u32 lane = af_thread_rank() % 32, lanes = af_warp_lanes(), place = lane / stride % size;
  for (u32 step = 1; step < size; step *= 2) {
    const T other = af_shuffle(value, lane + step * stride, lanes);
    if (place + step < size && lane + step * stride < lanes) value = combine(value, other);
  }
  return af_shuffle(value, lane - place * stride, lanes);
}

// af_block_reduce: combines the values of a block. All threads get the same result.
template <class T, class F> ACCFORGE_FN T af_block_reduce(T value, F combine) {
  __shared__ T partial[32];
  value = af_warp_reduce(value, combine, 32, 1);
  if (af_thread_rank() % 32 == 0) partial[af_thread_rank() / 32] = value;
  __syncthreads();
  value = partial[0];
  for (u32 warp = 1; warp * 32 < af_block_threads(); ++warp) value = combine(value, partial[warp]);
  __syncthreads();
  return value;
}

// af_dynamic_shared_bytes: what the launch asked for.
ACCFORGE_FN i64 af_dynamic_shared_bytes() {
#ifdef __CUDACC__
  u32 bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
#else
  return ACCFORGE_DYNAMIC_SHARED_BYTES;
#endif
}
