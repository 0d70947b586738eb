extern "C" __global__ void stencil3d(int nx, int ny, const double *__restrict__ u, double *__restrict__ v) {
  int j = 1 + blockIdx.y * blockDim.y + threadIdx.y, k = 1 + blockIdx.z, plane = nx * ny;
  if (j >= ny - 1) return;
  for (int i = 1 + blockIdx.x * blockDim.x + threadIdx.x; i < nx - 1; i += gridDim.x * blockDim.x) {
    int at = k * plane + j * nx + i;
    v[at] = u[at - 1] + u[at + 1] + u[at - nx] + u[at + nx] + u[at - plane] + u[at + plane] - 6 * u[at];
  }
}
