// RUN: accforge-opt %s -canonicalize=test-convergence | filecheck %s

// CHECK-LABEL: @always
// CHECK-NEXT: acc.copyin
// CHECK-NEXT: acc.enter_data dataOperands
func.func @always(%a: memref<8xf32>) {
  %no = arith.constant false
  %yes = arith.cmpi eq, %no, %no : i1
  %in = acc.copyin varPtr(%a : memref<8xf32>) -> memref<8xf32>
  acc.enter_data if(%yes) dataOperands(%in : memref<8xf32>)
  return
}

// The clauses go with their directive.
// CHECK-LABEL: @never
// CHECK-NEXT: return
func.func @never(%a: memref<8xf32>) {
  %no = arith.constant false
  %in = acc.copyin varPtr(%a : memref<8xf32>) -> memref<8xf32>
  acc.enter_data if(%no) dataOperands(%in : memref<8xf32>)
  %stale = acc.getdeviceptr varPtr(%a : memref<8xf32>) -> memref<8xf32>
  acc.update if(%no) dataOperands(%stale : memref<8xf32>)
  acc.update_host accPtr(%stale : memref<8xf32>) to varPtr(%a : memref<8xf32>)
  %out = acc.getdeviceptr varPtr(%a : memref<8xf32>) -> memref<8xf32>
  acc.exit_data if(%no) dataOperands(%out : memref<8xf32>)
  acc.copyout accPtr(%out : memref<8xf32>) to varPtr(%a : memref<8xf32>)
  return
}

func.func private @library(memref<8xf32>)

// CHECK-LABEL: @host_addresses
// CHECK-NEXT: call @library(%arg0)
// CHECK-NEXT: return
func.func @host_addresses(%a: memref<8xf32>) {
  %no = arith.constant false
  %device = acc.use_device varPtr(%a : memref<8xf32>) -> memref<8xf32>
  acc.host_data if(%no) dataOperands(%device : memref<8xf32>) {
    func.call @library(%device) : (memref<8xf32>) -> ()
    acc.terminator
  }
  return
}

// CHECK-LABEL: @atomics
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0 : i64
// CHECK-NEXT: acc.atomic.write if(%arg2) %arg0 = %[[ZERO]]
// CHECK-NEXT: acc.atomic.capture
// CHECK-NEXT: acc.atomic.update
// CHECK: acc.atomic.capture
// CHECK-NEXT: acc.atomic.read
// CHECK-NEXT: acc.atomic.write
func.func @atomics(%x: memref<i64>, %v: memref<i64>, %wanted: i1) {
  %zero = arith.constant 0 : i64
  acc.atomic.update %x : memref<i64> {
  ^bb0(%old: i64):
    %new = arith.ori %zero, %old : i64
    acc.yield %new : i64
  }
  acc.atomic.update if(%wanted) %x : memref<i64> {
  ^bb0(%old: i64):
    %new = arith.andi %old, %zero : i64
    acc.yield %new : i64
  }
  acc.atomic.capture {
    acc.atomic.update %x : memref<i64> {
    ^bb0(%old: i64):
      acc.yield %zero : i64
    }
    acc.atomic.read %v = %x : memref<i64>, memref<i64>, i64
  }
  acc.atomic.capture {
    acc.atomic.read %v = %x : memref<i64>, memref<i64>, i64
    acc.atomic.update %x : memref<i64> {
    ^bb0(%old: i64):
      acc.yield %zero : i64
    }
  }
  return
}

// CHECK-LABEL: @empty_environments
// CHECK-NEXT: acc.wait(%arg0 : i32)
// CHECK-NEXT: acc.wait{{$}}
// CHECK-NEXT: acc.kernel_environment wait({{.*}}nvidia
func.func @empty_environments(%queue: i32) {
  acc.kernel_environment {
    %unused = arith.addi %queue, %queue : i32
  }
  acc.kernel_environment wait({%queue : i32}) {
  }
  acc.kernel_environment wait {
  }
  acc.kernel_environment wait({%queue : i32} [#acc.device_type<nvidia>]) {
  }
  return
}

// CHECK-LABEL: @one_operand_for_each_variable
// CHECK: %[[SUM:.*]] = acc.copyin {{.*}}acc_reduction
// CHECK-NEXT: acc.kernel_environment dataOperands(%[[SUM]] : memref<f64>) {
// CHECK-NEXT: memref.store %arg1, %[[SUM]][]
func.func @one_operand_for_each_variable(%total: memref<f64>, %value: f64) {
  %made = acc.create varPtr(%total : memref<f64>) -> memref<f64>
  %sum = acc.copyin varPtr(%total : memref<f64>) -> memref<f64> {dataClause = #acc<data_clause acc_reduction>}
  acc.kernel_environment dataOperands(%made, %sum : memref<f64>, memref<f64>) {
    memref.store %value, %made[] : memref<f64>
  }
  return
}

// Constructs and mappings stay though nothing uses them. A query does not.
// CHECK-LABEL: @effects
// CHECK-NEXT: acc.present
// CHECK-NEXT: acc.serial
// CHECK-NEXT: acc.yield
func.func @effects(%a: memref<8xf32>, %n: index) {
  %bounds = acc.bounds extent(%n : index)
  %query = acc.deviceptr varPtr(%a : memref<8xf32>) -> memref<8xf32>
  %present = acc.present varPtr(%a : memref<8xf32>) -> memref<8xf32>
  acc.serial {
    acc.yield
  }
  return
}
