extern "C" __global__ void triad(int n, double s, double *__restrict__ a, const double *__restrict__ b,
                                 const double *__restrict__ c) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) a[i] = b[i] + s * c[i];
}
