// One thread for each body. A warp reads the same other body at once. The root and the quotient are exact, as in Fortran.
extern "C" __global__ void nbody(int n, const float *__restrict__ body, float *__restrict__ pull) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float *x = body, *y = x + n, *z = y + n, *mass = z + n;
  float own_x = x[i], own_y = y[i], own_z = z[i], ax = 0, ay = 0, az = 0;
  for (int j = 0; j < n; ++j) {
    float dx = x[j] - own_x, dy = y[j] - own_y, dz = z[j] - own_z;
    float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
    float weight = mass[j] * inverse * inverse * inverse;
    ax += weight * dx;
    ay += weight * dy;
    az += weight * dz;
  }
  pull[i] = ax;
  pull[n + i] = ay;
  pull[2 * n + i] = az;
}
