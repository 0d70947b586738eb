"""`accforge-opt`, a replacement for `mlir-opt` and `fir-opt`."""
