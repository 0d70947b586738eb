// RUN: accforge-opt %s --acc-specialize-for-host | filecheck %s --check-prefix=HOST
// RUN: accforge-opt %s --acc-specialize-for-device | filecheck %s --check-prefix=DEVICE

func.func private @acc_on_device(i32) -> i32

// HOST-LABEL:   func.func @both_sides
// HOST-NEXT:    memref.store %arg1, %arg0[]
// HOST:         acc.parallel
// HOST-NEXT:      acc.atomic.write
// HOST:           acc.data

// DEVICE-LABEL: func.func @both_sides
// DEVICE:       acc.wait
// DEVICE:       call @acc_on_device
// DEVICE-NEXT:  acc.parallel
// DEVICE-NEXT:    acc.atomic.write
// DEVICE-NEXT:    %[[YES:.*]] = arith.constant 1 : i32
// DEVICE-NEXT:    memref.store %[[YES]], %arg0[]
// DEVICE-NEXT:    acc.yield
func.func @both_sides(%x: memref<i32>, %value: i32) {
  acc.atomic.write %x = %value : memref<i32>, i32
  acc.wait
  %not_host = arith.constant 3 : i32
  %outside = func.call @acc_on_device(%not_host) : (i32) -> i32
  acc.parallel {
    acc.atomic.write %x = %value : memref<i32>, i32
    %device = acc.copyin varPtr(%x : memref<i32>) -> memref<i32>
    acc.data dataOperands(%device : memref<i32>) {
      %inside = func.call @acc_on_device(%not_host) : (i32) -> i32
      memref.store %inside, %device[] : memref<i32>
      acc.terminator
    }
    acc.delete accPtr(%device : memref<i32>)
    acc.yield
  }
  return
}

// DEVICE-LABEL: func.func @other_side_is_dropped
// DEVICE-NEXT:  acc.serial
// DEVICE-NEXT:    memref.store %arg2, %arg0[]
// DEVICE-NEXT:    acc.yield
func.func @other_side_is_dropped(%x: memref<i32>, %on_host: i32, %on_device: i32) {
  acc.serial {
    %host = arith.constant 2 : i32
    %is_host = acc.on_device %host : i32 -> i1
    %value = scf.if %is_host -> i32 {
      acc.wait
      scf.yield %on_host : i32
    } else {
      scf.yield %on_device : i32
    }
    memref.store %value, %x[] : memref<i32>
    acc.yield
  }
  return
}

// HOST-LABEL:   func.func @kernel_code_stays_atomic
// HOST:         acc.atomic.write
func.func @kernel_code_stays_atomic(%x: memref<i32>, %value: i32, %n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    acc.atomic.write %x = %value : memref<i32>, i32
    gpu.terminator
  }
  return
}
