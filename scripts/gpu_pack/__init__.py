"""Two archives that run the GPU tests on an offline machine with the CUDA toolkit, no flang and another Python."""
