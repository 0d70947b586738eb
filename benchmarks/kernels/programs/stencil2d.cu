extern "C" __global__ void stencil2d(int nx, int ny, const double *__restrict__ u, double *__restrict__ v) {
  int j = 1 + blockIdx.y * blockDim.y + threadIdx.y;
  if (j >= ny - 1) return;
  for (int i = 1 + blockIdx.x * blockDim.x + threadIdx.x; i < nx - 1; i += gridDim.x * blockDim.x) {
    int at = j * nx + i;
    v[at] = 0.25 * (u[at - 1] + u[at + 1] + u[at - nx] + u[at + nx]);
  }
}
