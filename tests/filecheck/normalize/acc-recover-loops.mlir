// RUN: accforge-opt %s --acc-recover-loops | filecheck %s

// CHECK-LABEL: func.func @jump_to_the_latch
// CHECK:       acc.loop control(%[[INDEX:.*]] : i32) = (%c1_i32 : i32) to (%{{.*}} : i32)
// CHECK-NEXT:    fir.store %[[INDEX]] to %arg0
// CHECK:         scf.execute_region
// CHECK-NOT:   unstructured
func.func @jump_to_the_latch(%i: !fir.ref<i32>, %out: !fir.ref<i32>, %n: i32, %skip: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %counter = fir.alloca i32
  acc.loop {
    fir.store %n to %counter : !fir.ref<i32>
    fir.store %one to %i : !fir.ref<i32>
    cf.br ^header
  ^header:
    %remaining = fir.load %counter : !fir.ref<i32>
    %continues = arith.cmpi sgt, %remaining, %zero : i32
    cf.cond_br %continues, ^body, ^end
  ^body:
    cf.cond_br %skip, ^latch, ^store
  ^store:
    fir.store %n to %out : !fir.ref<i32>
    cf.br ^latch
  ^latch:
    %count = fir.load %counter : !fir.ref<i32>
    %next_count = arith.subi %count, %one : i32
    fir.store %next_count to %counter : !fir.ref<i32>
    %index = fir.load %i : !fir.ref<i32>
    %next_index = arith.addi %index, %one : i32
    fir.store %next_index to %i : !fir.ref<i32>
    cf.br ^header
  ^end:
    acc.yield
  } attributes {independent = [#acc.device_type<none>], unstructured}
  return
}

// CHECK-LABEL: func.func @early_exit
// CHECK-NOT:   control(
// CHECK:       unstructured
func.func @early_exit(%i: !fir.ref<i32>, %out: !fir.ref<i32>, %n: i32, %skip: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %counter = fir.alloca i32
  acc.loop {
    fir.store %n to %counter : !fir.ref<i32>
    fir.store %one to %i : !fir.ref<i32>
    cf.br ^header
  ^header:
    %remaining = fir.load %counter : !fir.ref<i32>
    %continues = arith.cmpi sgt, %remaining, %zero : i32
    cf.cond_br %continues, ^body, ^end
  ^body:
    cf.cond_br %skip, ^end, ^store
  ^store:
    fir.store %n to %out : !fir.ref<i32>
    cf.br ^latch
  ^latch:
    %count = fir.load %counter : !fir.ref<i32>
    %next_count = arith.subi %count, %one : i32
    fir.store %next_count to %counter : !fir.ref<i32>
    %index = fir.load %i : !fir.ref<i32>
    %next_index = arith.addi %index, %one : i32
    fir.store %next_index to %i : !fir.ref<i32>
    cf.br ^header
  ^end:
    acc.yield
  } attributes {independent = [#acc.device_type<none>], unstructured}
  return
}
