// RUN: accforge-opt %s -openacc-legalize-data-values | filecheck %s
// RUN: accforge-opt %s -openacc-legalize-data-values=apply-to-acc-data-construct=false | filecheck %s --check-prefix=OWN
// RUN: accforge-opt %s -openacc-legalize-data-values -openacc-legalize-data-values=host-to-device=false | filecheck %s --check-prefix=BACK

acc.private.recipe @fresh : memref<i32> init {
^bb0(%original: memref<i32>):
  %copy = memref.alloca() : memref<i32>
  acc.yield %copy : memref<i32>
}

// CHECK-LABEL: func.func @nested
// CHECK:         %[[MAPPED:.*]] = acc.create
// CHECK:         memref.store %arg1, %arg0[]
// CHECK:         acc.serial
// CHECK-NEXT:      memref.store %arg1, %[[MAPPED]][]
// CHECK-NEXT:      %[[PRIVATE:.*]] = acc.private varPtr(%[[MAPPED]]
// CHECK:             memref.store %{{.*}}, %[[PRIVATE]][]
// OWN:           acc.serial
// OWN-NEXT:        memref.store %arg1, %arg0[]
// BACK:          acc.serial
// BACK-NEXT:       memref.store %arg1, %arg0[]
// BACK:            acc.loop
// BACK-NEXT:         memref.store %{{.*}}, %arg0[]
func.func @nested(%x: memref<i32>, %v: i32) {
  %mapped = acc.create varPtr(%x : memref<i32>) -> memref<i32>
  acc.data dataOperands(%mapped : memref<i32>) {
    memref.store %v, %x[] : memref<i32>
    acc.serial {
      memref.store %v, %x[] : memref<i32>
      %own = acc.private varPtr(%x : memref<i32>) recipe(@fresh) -> memref<i32>
      acc.loop private(%own : memref<i32>) control(%i : i32) = (%v : i32) to (%v : i32) step (%v : i32) {
        memref.store %i, %x[] : memref<i32>
        acc.yield
      } attributes {seq = [#acc.device_type<none>]}
      acc.yield
    }
    acc.terminator
  }
  return
}

// CHECK-LABEL: func.func @declared
// CHECK:         %[[MAPPED:.*]] = acc.create
// CHECK:           memref.store %arg1, %[[MAPPED]][]
// CHECK:         acc.declare_exit
// CHECK:           memref.store %arg1, %arg0[]
func.func @declared(%x: memref<i32>, %v: i32) {
  %mapped = acc.create varPtr(%x : memref<i32>) -> memref<i32>
  %token = acc.declare_enter dataOperands(%mapped : memref<i32>)
  acc.serial {
    memref.store %v, %x[] : memref<i32>
    acc.yield
  }
  acc.declare_exit token(%token) dataOperands(%mapped : memref<i32>)
  acc.serial {
    memref.store %v, %x[] : memref<i32>
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @host_data
// CHECK:         %[[ADDRESS:.*]] = acc.use_device
// CHECK:           func.call @declared(%[[ADDRESS]], %arg1)
func.func @host_data(%x: memref<i32>, %v: i32) {
  %address = acc.use_device varPtr(%x : memref<i32>) -> memref<i32>
  acc.host_data dataOperands(%address : memref<i32>) {
    func.call @declared(%x, %v) : (memref<i32>, i32) -> ()
    acc.terminator
  }
  return
}
