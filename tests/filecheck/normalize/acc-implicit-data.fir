// RUN: accforge-opt %s -acc-initialize-fir-analyses -acc-implicit-data -offload-target-verifier -split-input-file | filecheck %s

!pair = !fir.type<pair{left:f32,right:f32}>

// CHECK-LABEL: func.func @component
// CHECK:         %[[WHOLE:.*]] = acc.copyin {{.*}}implicit = true, name = "p"
// CHECK-NEXT:    %[[PART:.*]] = acc.copyin {{.*}}name = "p%left"
// CHECK:         acc.delete accPtr(%[[PART]]
// CHECK-NEXT:    acc.copyout accPtr(%[[WHOLE]]
func.func @component(%memory: !fir.ref<!pair>, %v: f32) {
  %p:2 = hlfir.declare %memory {uniq_name = "_QFcomponentEp"} : (!fir.ref<!pair>) -> (!fir.ref<!pair>, !fir.ref<!pair>)
  %left = hlfir.designate %p#0{"left"} : (!fir.ref<!pair>) -> !fir.ref<f32>
  %part = acc.copyin varPtr(%left : !fir.ref<f32>) -> !fir.ref<f32> {name = "p%left"}
  acc.serial dataOperands(%part : !fir.ref<f32>) {
    %right = hlfir.designate %p#0{"right"} : (!fir.ref<!pair>) -> !fir.ref<f32>
    hlfir.assign %v to %right : f32, !fir.ref<f32>
    acc.yield
  }
  acc.delete accPtr(%part : !fir.ref<f32>) {dataClause = #acc<data_clause acc_copyin>, name = "p%left"}
  return
}

// -----

// Both results of a declaration are one variable, so they share one copy.
// CHECK-LABEL: func.func @two_names
// CHECK:         %[[OWN:.*]] = acc.firstprivate {{.*}}recipe(@firstprivatization_ref_i32){{.*}}name = "k"
// CHECK-NEXT:    acc.serial
// CHECK-NEXT:      fir.store %arg1 to %[[OWN]]
// CHECK-NEXT:      fir.load %[[OWN]]
func.func @two_names(%memory: !fir.ref<i32>, %v: i32) {
  %k:2 = hlfir.declare %memory {uniq_name = "_QFtwo_namesEk"} : (!fir.ref<i32>) -> (!fir.ref<i32>, !fir.ref<i32>)
  acc.serial {
    fir.store %v to %k#1 : !fir.ref<i32>
    %again = fir.load %k#0 : !fir.ref<i32>
    acc.yield
  }
  return
}

// -----

!block = !fir.ref<!fir.array<8xi8>>

// A member of a common block is a scalar, and naming its storage does not map the block.
// CHECK-LABEL: func.func @common_member
// CHECK-NOT:     acc.copyin
// CHECK:         acc.firstprivate {{.*}}name = "m"
// CHECK-NOT:     acc.copyin
// CHECK:         acc.serial
func.func @common_member(%block: !block, %at: index) {
  %byte = fir.coordinate_of %block, %at : (!block, index) -> !fir.ref<i8>
  %address = fir.convert %byte : (!fir.ref<i8>) -> !fir.ref<i32>
  %m = fir.declare %address storage(%block[4]) {uniq_name = "_QFcommon_memberEm"} : (!fir.ref<i32>, !block) -> !fir.ref<i32>
  acc.serial {
    %inner = fir.declare %m storage(%block[4]) {uniq_name = "_QFcommon_memberEm"} : (!fir.ref<i32>, !block) -> !fir.ref<i32>
    %v = fir.load %inner : !fir.ref<i32>
    acc.yield
  }
  return
}
