// RUN: accforge-opt %s --acc-if-clause-lowering | filecheck %s

// The construct's own data moves only on the device path, and the host path still waits.
// CHECK-LABEL: func.func @own_data
// CHECK:       %[[NOT_SELF:.*]] = arith.xori %arg2, %true
// CHECK-NEXT:  %[[ON_DEVICE:.*]] = arith.andi %arg1, %[[NOT_SELF]]
// CHECK-NEXT:  scf.if %[[ON_DEVICE]] {
// CHECK-NEXT:    %[[DEVICE:.*]] = acc.create varPtr(%arg0
// CHECK-NEXT:    acc.kernels dataOperands(%[[DEVICE]] : memref<4xi32>) wait({%arg3 : index}) {
// CHECK:         acc.copyout accPtr(%[[DEVICE]]
// CHECK-NEXT:  } else {
// CHECK-NEXT:    acc.wait(%arg3 : index)
// CHECK-NEXT:    memref.store %arg4, %arg0[%arg3]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @own_data(%x: memref<4xi32>, %if: i1, %self: i1, %n: index, %value: i32) {
  %device = acc.create varPtr(%x : memref<4xi32>) -> memref<4xi32>
  acc.kernels dataOperands(%device : memref<4xi32>) wait({%n : index}) self(%self) if(%if) {
    memref.store %value, %device[%n] : memref<4xi32>
    acc.terminator
  }
  %section = acc.bounds extent(%n : index)
  acc.copyout accPtr(%device : memref<4xi32>) bounds(%section) to varPtr(%x : memref<4xi32>)
  return
}

// The clauses of an enclosing data construct stay where they are.
// CHECK-LABEL: func.func @enclosing_data
// CHECK-NEXT:  %[[DEVICE:.*]] = acc.copyin
// CHECK-NEXT:  acc.data
// CHECK-NEXT:    scf.if %arg1 {
// CHECK-NEXT:      acc.parallel dataOperands(%[[DEVICE]] : memref<i32>) {
// CHECK:         } else {
// CHECK-NEXT:      memref.store %arg2, %arg0[]
// CHECK:         acc.terminator
// CHECK:       acc.delete accPtr(%[[DEVICE]]
func.func @enclosing_data(%x: memref<i32>, %if: i1, %value: i32) {
  %device = acc.copyin varPtr(%x : memref<i32>) -> memref<i32>
  acc.data dataOperands(%device : memref<i32>) {
    acc.parallel dataOperands(%device : memref<i32>) if(%if) {
      memref.store %value, %device[] : memref<i32>
      acc.yield
    }
    acc.terminator
  }
  acc.delete accPtr(%device : memref<i32>)
  return
}

// CHECK-LABEL: func.func @bare_self
// CHECK:       scf.if %false
// CHECK-NOT:   selfAttr
func.func @bare_self() {
  acc.serial {
    acc.yield
  } attributes {selfAttr}
  return
}
