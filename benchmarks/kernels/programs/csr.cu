// One warp for each row. The subscripts in `start` and `column` count from 1.
extern "C" __global__ void csr(int rows, const int *__restrict__ start, const int *__restrict__ column,
                               const double *__restrict__ entry, const double *__restrict__ x, double *__restrict__ y) {
  int i = blockIdx.x * blockDim.y + threadIdx.y;
  if (i >= rows) return;
  double total = 0;
  for (int k = start[i] - 1 + threadIdx.x, end = start[i + 1] - 1; k < end; k += 32)
    total += entry[k] * x[column[k] - 1];
  for (int distance = 16; distance > 0; distance /= 2) total += __shfl_down_sync(0xffffffff, total, distance);
  if (threadIdx.x == 0) y[i] = total;
}
