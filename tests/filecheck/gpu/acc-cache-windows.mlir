// RUN: accforge-opt %s --acc-compute-lowering --acc-cache-windows --verify-diagnostics --remarks-filter=acc-cache-windows | filecheck %s

// CHECK-LABEL: func.func @reused_elements
// CHECK:       %[[WINDOW:.*]] = acc.gpu_shared_memory
// CHECK:       memref.store %{{.*}}, %[[WINDOW]][
// CHECK:       memref.load %[[WINDOW]][
// CHECK:       memref.load %[[WINDOW]][
func.func @reused_elements(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c128 = arith.constant 128 : index
  %a = memref.alloc(%n) : memref<?xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  acc.parallel num_gangs({%c4 : index}) vector_length(%c128 : index) {
    acc.loop gang vector control(%i : index) = (%c1 : index) to (%n : index) step (%c1 : index) {
      // expected-remark @below {{is cached in 516 bytes of shared memory}}
      %cached = acc.cache varPtr(%a : memref<?xf32>) -> memref<?xf32> {name = "a"}
      %previous = arith.subi %i, %c1 : index
      %left = memref.load %cached[%previous] : memref<?xf32>
      %right = memref.load %cached[%i] : memref<?xf32>
      %sum = arith.addf %left, %right : f32
      memref.store %sum, %b[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @written_array
// CHECK-NOT:   acc.gpu_shared_memory
func.func @written_array(%a: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c128 = arith.constant 128 : index
  acc.parallel num_gangs({%c4 : index}) vector_length(%c128 : index) {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      // expected-remark @below {{is not cached}}
      %cached = acc.cache varPtr(%a : memref<?xf32>) -> memref<?xf32> {name = "a"}
      %x = memref.load %cached[%i] : memref<?xf32>
      memref.store %x, %cached[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
