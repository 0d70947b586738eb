"""Passes that map work to GPU threads and outline kernels."""
