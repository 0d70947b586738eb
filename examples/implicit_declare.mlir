// The address of `total` leaves the region and comes back through `ins`. The constant `rate` stays and is declared.
//   accforge-opt examples/implicit_declare.mlir --acc-implicit-declare
memref.global @total : memref<f32> = dense<100.0>
memref.global constant @rate : memref<f32> = dense<1.05>

func.func @add_interest() {
  acc.kernel_environment {
    acc.compute_region {
      %total = memref.get_global @total : memref<f32>
      %rate = memref.get_global @rate : memref<f32>
      %old = memref.load %total[] : memref<f32>
      %factor = memref.load %rate[] : memref<f32>
      %new = arith.mulf %old, %factor : f32
      memref.store %new, %total[] : memref<f32>
      acc.yield
    } {origin = "acc.serial"}
  }
  return
}
