"""CUDA C++ to PTX and cubins, through NVRTC or PyCUDA."""
