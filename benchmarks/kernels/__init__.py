"""Generated kernels beside hand-written CUDA. docs/users/speed.md has the method."""
