// The bins are too many for shared memory. Keys count from 1.
extern "C" __global__ void histogram(int n, const int *__restrict__ keys, int *__restrict__ counts) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&counts[keys[i] - 1], 1);
}
