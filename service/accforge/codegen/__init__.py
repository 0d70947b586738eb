"""IR to C++: kernels and host code through one emitter."""
