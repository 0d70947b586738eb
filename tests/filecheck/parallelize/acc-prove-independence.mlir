// RUN: accforge-opt %s --acc-prove-independence --verify-diagnostics --remarks-filter=acc-prove-independence | filecheck %s

// CHECK-LABEL: func.func @distinct_elements
// CHECK:       } attributes {independent =
// CHECK-NOT:   check_overlap
func.func @distinct_elements(%a: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.kernels {
    // expected-remark @below {{"Loop is independent"}}
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %x = memref.load %a[%i] : memref<?xf32>
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}

// A sequential loop also loses its levels.
// CHECK-LABEL: func.func @carried_dependence
// CHECK:       acc.loop control(
// CHECK:       } attributes {seq =
func.func @carried_dependence(%a: memref<?xf32>, %n: index) {
  %c1 = arith.constant 1 : index
  acc.kernels {
    // expected-remark @below {{Loop stays sequential}}
    acc.loop gang control(%i : index) = (%c1 : index) to (%n : index) step (%c1 : index) {
      %previous = arith.subi %i, %c1 : index
      %x = memref.load %a[%previous] : memref<?xf32>
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}

// CHECK-LABEL: func.func @indirect_subscript
// CHECK:       } attributes {seq =
func.func @indirect_subscript(%a: memref<?xf32>, %indices: memref<?xindex>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.kernels {
    // expected-remark @below {{Loop stays sequential}}
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %j = memref.load %indices[%i] : memref<?xindex>
      memref.store %x, %a[%j] : memref<?xf32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}

// CHECK-LABEL: func.func @arguments_may_alias
// CHECK:       } attributes {independent =
// CHECK:       acc.check_overlap
func.func @arguments_may_alias(%a: memref<?xf32>, %b: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.kernels {
    // expected-remark @below {{Loop is independent, unless its arrays overlap at run time}}
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %x = memref.load %a[%i] : memref<?xf32>
      memref.store %x, %b[%i] : memref<?xf32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}

// CHECK-LABEL: func.func @explicit_seq
// CHECK:       } attributes {seq =
func.func @explicit_seq(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.kernels {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      memref.store %x, %a[%i] : memref<?xf32>
      acc.yield
    } attributes {seq = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}
