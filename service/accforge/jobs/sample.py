"""A small request. It warms each new worker, and is the example in the API's documentation."""

from accforge.jobs.request import JobRequest

SOURCE = """\
func.func @scale(%factor: f32, %x: memref<1024xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1024 : index
  acc.parallel {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %old = memref.load %x[%i] : memref<1024xf32>
      %new = arith.mulf %old, %factor : f32
      memref.store %new, %x[%i] : memref<1024xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
"""

REQUEST = JobRequest(source=SOURCE, filename="scale.mlir", targets=["sm_90"])
