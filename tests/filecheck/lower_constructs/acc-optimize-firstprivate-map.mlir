// RUN: accforge-opt %s --acc-optimize-firstprivate-map | filecheck %s

// CHECK-LABEL: func.func @by_value
// CHECK:      %[[VALUE:.*]] = fir.load
// CHECK-NEXT: %[[NUMBER:.*]] = memref.load %arg1[]
// CHECK-NEXT: acc.serial {
// CHECK-NEXT:   fir.call @take(%[[VALUE]])
// CHECK-NEXT:   %[[OWN:.*]] = memref.alloca
// CHECK-NEXT:   memref.store %[[NUMBER]], %[[OWN]][]
func.func @by_value(%arg0: !fir.ref<f64>, %arg1: memref<i64>) {
  %scale = fir.declare %arg0 {uniq_name = "scale"} : (!fir.ref<f64>) -> !fir.ref<f64>
  %first = acc.firstprivate_map varPtr(%scale : !fir.ref<f64>) -> !fir.ref<f64>
  acc.serial {
    %value = fir.load %first : !fir.ref<f64>
    fir.call @take(%value) : (f64) -> ()
    %count = acc.firstprivate_map varPtr(%arg1 : memref<i64>) -> memref<i64>
    %own = memref.alloca() : memref<i64>
    memref.copy %count, %own : memref<i64> to memref<i64>
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @optional
// CHECK:      fir.if
// CHECK-NEXT:   fir.load
// CHECK-NEXT:   acc.serial {
// CHECK-NEXT:     arith.constant true
// CHECK:      } else {
// CHECK-NEXT:   %[[FIRST:.*]] = acc.firstprivate_map
// CHECK-NEXT:   acc.serial {
// CHECK-NEXT:     fir.load %[[FIRST]]
func.func @optional(%arg0: !fir.ref<f64>) {
  %scale = fir.declare %arg0 {fortran_attrs = #fir.var_attrs<optional>, uniq_name = "scale"} : (!fir.ref<f64>) -> !fir.ref<f64>
  %given = fir.is_present %arg0 : (!fir.ref<f64>) -> i1
  fir.if %given {
    %first = acc.firstprivate_map varPtr(%scale : !fir.ref<f64>) -> !fir.ref<f64>
    acc.serial {
      %again = fir.is_present %first : (!fir.ref<f64>) -> i1
      %value = fir.load %first : !fir.ref<f64>
      acc.yield
    }
  } else {
    %first = acc.firstprivate_map varPtr(%scale : !fir.ref<f64>) -> !fir.ref<f64>
    acc.serial {
      %value = fir.load %first : !fir.ref<f64>
      acc.yield
    }
  }
  return
}

// An address that escapes, an argument that nothing declares, and an array all stay mapped.
// CHECK-LABEL: func.func @mapped
// CHECK-COUNT-3: acc.firstprivate_map
// CHECK-NEXT: acc.serial {
func.func @mapped(%unknown: !fir.ref<f64>, %array: memref<2xf64>) {
  %local = fir.alloca f64
  %a = acc.firstprivate_map varPtr(%local : !fir.ref<f64>) -> !fir.ref<f64>
  %b = acc.firstprivate_map varPtr(%unknown : !fir.ref<f64>) -> !fir.ref<f64>
  %c = acc.firstprivate_map varPtr(%array : memref<2xf64>) -> memref<2xf64>
  acc.serial {
    fir.call @change(%a) : (!fir.ref<f64>) -> ()
    %value = fir.load %b : !fir.ref<f64>
    %own = memref.alloca() : memref<2xf64>
    memref.copy %c, %own : memref<2xf64> to memref<2xf64>
    acc.yield
  }
  return
}
