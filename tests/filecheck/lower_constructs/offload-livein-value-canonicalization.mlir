// RUN: accforge-opt %s -offload-livein-value-canonicalization | filecheck %s

memref.global @declared : memref<8xi32> = dense<0> {acc.declare = #acc.declare<dataClause = acc_create>}
memref.global @on_host : memref<8xi32> = dense<0>

// CHECK-LABEL: func.func @constants
// CHECK-NEXT:    %[[OUTER:.*]] = arith.constant 2 : i32
// CHECK-NEXT:    %[[SUM:.*]] = arith.addi %[[OUTER]], %arg0
// CHECK-NEXT:    acc.serial {
// CHECK-NEXT:      %[[THREE:.*]] = arith.constant 3 : i32
// CHECK-NEXT:      %[[TWO:.*]] = arith.constant 2 : i32
// CHECK-NEXT:      arith.muli %[[THREE]], %[[SUM]]
// CHECK-NEXT:      arith.subi %[[TWO]], %[[SUM]]
func.func @constants(%n: i32) {
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %sum = arith.addi %two, %n : i32
  acc.serial {
    %product = arith.muli %three, %sum : i32
    %difference = arith.subi %two, %sum : i32
    acc.yield
  }
  return
}

// Only the address of a declared global means the same on the device.
// CHECK-LABEL: func.func @addresses
// CHECK-NEXT:    %[[HOST:.*]] = memref.get_global @on_host
// CHECK-NEXT:    acc.serial {
// CHECK-NEXT:      %[[DEVICE:.*]] = memref.get_global @declared
// CHECK-NEXT:      %[[VIEW:.*]] = memref.cast %[[DEVICE]]
// CHECK-NEXT:      memref.load %[[VIEW]]
// CHECK-NEXT:      memref.store %{{.*}}, %[[HOST]]
func.func @addresses(%i: index) {
  %declared = memref.get_global @declared : memref<8xi32>
  %view = memref.cast %declared : memref<8xi32> to memref<?xi32>
  %on_host = memref.get_global @on_host : memref<8xi32>
  acc.serial {
    %v = memref.load %view[%i] : memref<?xi32>
    memref.store %v, %on_host[%i] : memref<8xi32>
    acc.yield
  }
  return
}
