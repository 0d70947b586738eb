// RUN: accforge-opt %s -convert-openacc-to-scf | filecheck %s

// CHECK-LABEL: @conditions
// CHECK: %[[IN:.*]] = acc.copyin
// CHECK-NEXT: scf.if %arg1 {
// CHECK-NEXT: acc.enter_data dataOperands(%[[IN]] : memref<2xi8>)
// CHECK-NEXT: }
// CHECK-NEXT: acc.update_device
// CHECK-NEXT: acc.update dataOperands
// CHECK-NEXT: return
func.func @conditions(%a: memref<2xi8>, %wanted: i1) {
  %yes = arith.constant true
  %no = arith.constant false
  %in = acc.copyin varPtr(%a : memref<2xi8>) -> memref<2xi8>
  acc.enter_data if(%wanted) dataOperands(%in : memref<2xi8>)
  %fresh = acc.update_device varPtr(%a : memref<2xi8>) -> memref<2xi8>
  acc.update if(%yes) dataOperands(%fresh : memref<2xi8>)
  %out = acc.getdeviceptr varPtr(%a : memref<2xi8>) -> memref<2xi8>
  acc.exit_data if(%no) dataOperands(%out : memref<2xi8>)
  acc.delete accPtr(%out : memref<2xi8>)
  return
}
