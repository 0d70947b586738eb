// A block of 32 x 8 threads turns a tile round in shared memory, so that both its loads and its stores are coalesced.
extern "C" __global__ void transpose(int m, int n, const double *__restrict__ a, double *__restrict__ b) {
  __shared__ double tile[32][33];
  int i = blockIdx.x * 32, j = blockIdx.y * 32, x = threadIdx.x, y = threadIdx.y;
  for (int k = 0; k < 32; k += 8)
    if (i + x < m && j + y + k < n) tile[y + k][x] = a[(j + y + k) * m + i + x];
  __syncthreads();
  for (int k = 0; k < 32; k += 8)
    if (j + x < n && i + y + k < m) b[(i + y + k) * n + j + x] = tile[x][y + k];
}
