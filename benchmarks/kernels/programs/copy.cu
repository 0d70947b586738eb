// The yardstick for bandwidth: 16 bytes for each thread.
struct __align__(16) Pair {
  double first, second;
};

extern "C" __global__ void copy(int pairs, Pair *__restrict__ to, const Pair *__restrict__ from) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < pairs) to[i] = from[i];
}
