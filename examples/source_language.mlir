// Outlining moves the launch's source language to the kernel, and a job reports it as `source_lang`.
//   accforge compile examples/source_language.mlir -p gpu-kernel-outlining --emit manifest
func.func @clear(%cells: memref<64xf32>) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%nx = %c64, %ny = %c1, %nz = %c1) {
    %zero = arith.constant 0.0 : f32
    memref.store %zero, %cells[%tx] : memref<64xf32>
    gpu.terminator
  } {kernelSourceLang = #gpu<kernel_source_lang cuda_fortran>}
  return
}
