// RUN: accforge-opt %s -acc-implicit-declare -verify-diagnostics | filecheck %s

// CHECK:      memref.global @total : memref<i32> = dense<0>{{$}}
// CHECK-NEXT: memref.global constant @step {{.*}}acc.declare = #acc.declare<dataClause = acc_copyin>
// CHECK-NEXT: memref.global constant @elsewhere : memref<i32>{{$}}
// CHECK-NEXT: memref.global @seed {{.*}}acc_copyin
// CHECK-NEXT: memref.global @named_only : memref<i32> = dense<0>{{$}}
// CHECK-NEXT: memref.global @resident {{.*}}acc_create
memref.global @total : memref<i32> = dense<0>
memref.global constant @step : memref<i32> = dense<2>
memref.global constant @elsewhere : memref<i32>
memref.global @seed : memref<i32> = dense<7>
memref.global @named_only : memref<i32> = dense<0>
memref.global @resident : memref<i32> = dense<0> {acc.declare = #acc.declare<dataClause = acc_create>}

// CHECK-LABEL: func.func @construct
// CHECK-NEXT:    memref.get_global @total
// CHECK-NEXT:    memref.get_global @elsewhere
// CHECK-NEXT:    acc.serial
// CHECK-NEXT:      memref.get_global @step
// CHECK-NEXT:      memref.get_global @resident
func.func @construct() {
  acc.serial {
    %total = memref.get_global @total : memref<i32>
    %step = memref.get_global @step : memref<i32>
    %elsewhere = memref.get_global @elsewhere : memref<i32>
    %resident = memref.get_global @resident : memref<i32>
    acc.yield
  }
  return
}

// The address leaves the compute region, but not the environment around it. An unused one is not wired back.
// CHECK-LABEL: func.func @isolated
// CHECK-NEXT:    acc.kernel_environment
// CHECK-NEXT:      %[[TOTAL:.*]] = memref.get_global @total
// CHECK-NEXT:      memref.get_global @named_only
// CHECK-NEXT:      acc.compute_region ins(%[[INSIDE:[a-z0-9]*]] = %[[TOTAL]]) : (memref<i32>)
// CHECK-NEXT:        memref.load %[[INSIDE]][]
func.func @isolated() {
  acc.kernel_environment {
    acc.compute_region {
      %total = memref.get_global @total : memref<i32>
      %unused = memref.get_global @named_only : memref<i32>
      %v = memref.load %total[] : memref<i32>
      acc.yield
    } {origin = "acc.serial"}
  }
  return
}

acc.routine @r func(@routine) seq
func.func @routine() -> i32 attributes {acc.routine_info = #acc.routine_info<[@r]>} {
  %seed = memref.get_global @seed : memref<i32>
  %unused = memref.get_global @named_only : memref<i32>
  %v = memref.load %seed[] : memref<i32>
  return %v : i32
}

func.func @host(%v: i32) {
  %read = memref.get_global @seed : memref<i32>
  %old = memref.load %read[] : memref<i32>
  // expected-warning @below {{'seed' may be written here, but a routine uses it}}
  %written = memref.get_global @seed : memref<i32>
  memref.store %v, %written[] : memref<i32>
  return
}
