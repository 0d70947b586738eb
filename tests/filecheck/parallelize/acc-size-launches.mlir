// RUN: accforge-opt %s --acc-size-launches --verify-diagnostics --remarks-filter=acc-size-launches | filecheck %s

// 1000 iterations on 128 lanes need 8 gangs.
// CHECK-LABEL: func.func @constant_trip_count
// CHECK-DAG:   %[[GANGS:.*]] = arith.constant 8 :
// CHECK-DAG:   %[[LANES:.*]] = arith.constant 128 :
// CHECK:       acc.parallel num_gangs({%[[GANGS]] : {{.*}}vector_length(%[[LANES]] :
func.func @constant_trip_count(%a: memref<?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1000 = arith.constant 1000 : index
  acc.parallel {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c1000 : index) step (%c1 : index) {
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @explicit_num_gangs
// CHECK-NOT:   arith.constant 8 :
// CHECK:       acc.parallel num_gangs({%c3{{[_a-z0-9]*}} :
func.func @explicit_num_gangs(%a: memref<?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c1000 = arith.constant 1000 : index
  acc.parallel num_gangs({%c3 : index}) {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c1000 : index) step (%c1 : index) {
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @vector_length_over_the_limit
// CHECK:       acc.parallel {{.*}}vector_length(%c1024
func.func @vector_length_over_the_limit(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4096 = arith.constant 4096 : index
  // expected-remark @below {{vector_length(4096) does not fit the device; it is 1024 here}}
  acc.parallel vector_length(%c4096 : index) {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
