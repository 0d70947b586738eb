// RUN: accforge-opt %s -acc-implicit-data | filecheck %s --check-prefix=KEPT
// RUN: accforge-opt %s -acc-implicit-data=ignore-default-none=true | filecheck %s --check-prefix=IGNORED

// KEPT-LABEL:    func.func @strict
// KEPT-NEXT:       acc.kernels {
// IGNORED-LABEL: func.func @strict
// IGNORED-NEXT:    acc.copyin varPtr(%arg0
func.func @strict(%a: memref<4xindex>, %i: index) {
  acc.kernels {
    memref.store %i, %a[%i] : memref<4xindex>
    acc.terminator
  } attributes {defaultAttr = #acc<defaultvalue none>}
  return
}

// A variable in a visible data clause is allowed, and so is a view of it.
// KEPT-LABEL: func.func @covered
// KEPT:         %[[VIEW:.*]] = memref.cast
// KEPT:         acc.present varPtr(%[[VIEW]]
func.func @covered(%a: memref<4xindex>, %i: index) {
  %view = memref.cast %a : memref<4xindex> to memref<?xindex>
  %mapped = acc.create varPtr(%a : memref<4xindex>) -> memref<4xindex>
  acc.kernels dataOperands(%mapped : memref<4xindex>) {
    memref.store %i, %view[%i] : memref<?xindex>
    acc.terminator
  } attributes {defaultAttr = #acc<defaultvalue none>}
  return
}
