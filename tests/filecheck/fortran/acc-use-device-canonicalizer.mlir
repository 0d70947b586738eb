// RUN: accforge-opt %s --acc-use-device-canonicalizer | filecheck %s

!grid = !fir.box<!fir.heap<!fir.array<?xi64>>>
!view = !fir.box<!fir.array<?xi64>>

// CHECK-LABEL: func.func @allocatable
// CHECK-NEXT: %[[BOX:.*]] = fir.load %arg0
// CHECK-NEXT: %[[HOST:.*]] = fir.box_addr %[[BOX]]
// CHECK-NEXT: %[[DEVICE:.*]] = acc.use_device varPtr(%[[HOST]] : !fir.heap<!fir.array<?xi64>>) varType(!fir.box<
// CHECK-NEXT: acc.host_data dataOperands(%[[DEVICE]] : !fir.heap<!fir.array<?xi64>>) {
// CHECK:        %[[DIMS:.*]]:3 = fir.box_dims %[[BOX]]
// CHECK-NEXT:   %[[SHAPE:.*]] = fir.shape_shift %[[DIMS]]#0, %[[DIMS]]#1
// CHECK-NEXT:   %[[MOVED:.*]] = fir.embox %[[DEVICE]](%[[SHAPE]])
// CHECK-NEXT:   %[[HOLDER:.*]] = fir.alloca
// CHECK-NEXT:   fir.store %[[MOVED]] to %[[HOLDER]]
// CHECK-NEXT:   fir.call @library(%[[HOLDER]])
func.func @allocatable(%grid: !fir.ref<!grid>, %idle: !view) {
  %used = acc.use_device varPtr(%grid : !fir.ref<!grid>) -> !fir.ref<!grid>
  %unused = acc.use_device var(%idle : !view) -> !view
  acc.host_data dataOperands(%unused, %used : !view, !fir.ref<!grid>) {
    fir.call @library(%used) : (!fir.ref<!grid>) -> ()
    acc.terminator
  }
  return
}

// A view may have gaps, which fir.embox would close. Each construct gets a clause of its own.
// CHECK-LABEL: func.func @shared_view
// CHECK-COUNT-2: fir.box_addr %arg0
// CHECK-NEXT: acc.use_device varPtr
// CHECK-NEXT: acc.host_data
// CHECK-NOT:    fir.embox
// CHECK:      acc.use_device varPtr
// CHECK-NEXT: acc.host_data
func.func @shared_view(%view: !view) {
  %device = acc.use_device var(%view : !view) -> !view
  acc.host_data dataOperands(%device : !view) {
    fir.call @one(%device) : (!view) -> ()
    acc.terminator
  }
  acc.host_data dataOperands(%device : !view) {
    fir.call @other(%device) : (!view) -> ()
    acc.terminator
  }
  return
}

// CHECK-LABEL: func.func @optional
// CHECK-NEXT: acc.use_device var(%arg0
func.func @optional(%view: !view {fir.optional}) {
  %device = acc.use_device var(%view : !view) -> !view
  acc.host_data dataOperands(%device : !view) {
    fir.call @one(%device) : (!view) -> ()
    acc.terminator
  }
  return
}
