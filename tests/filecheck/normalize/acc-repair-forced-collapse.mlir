// RUN: accforge-opt %s --acc-repair-forced-collapse | filecheck %s

acc.private.recipe @private_i32 : !fir.ref<i32> init {
^bb0(%original: !fir.ref<i32>):
  %copy = fir.alloca i32
  acc.yield %copy : !fir.ref<i32>
}

// CHECK-LABEL: func.func @inner_loop_counted_twice
// CHECK:       %[[ONE:c1_i32_.*]] = arith.constant 1 : i32
// CHECK-NEXT:  acc.loop {{.*}} = (%c1_i32, %[[ONE]] : i32, i32) to (%arg2, %[[ONE]] : i32, i32)
// CHECK:         acc.loop {{.*}} to (%arg2 : i32)
func.func @inner_loop_counted_twice(%i: !fir.ref<i32>, %j: !fir.ref<i32>, %n: i32) {
  %one = arith.constant 1 : i32
  %private_i = acc.private varPtr(%i : !fir.ref<i32>) recipe(@private_i32) -> !fir.ref<i32>
  %private_j = acc.private varPtr(%j : !fir.ref<i32>) recipe(@private_i32) -> !fir.ref<i32>
  acc.loop private(%private_i, %private_j : !fir.ref<i32>, !fir.ref<i32>) control(%outer : i32, %inner : i32) = (%one, %one : i32, i32) to (%n, %n : i32, i32) step (%one, %one : i32, i32) {
    fir.store %outer to %private_i : !fir.ref<i32>
    fir.store %inner to %private_j : !fir.ref<i32>
    acc.loop control(%again : i32) = (%one : i32) to (%n : i32) step (%one : i32) {
      fir.store %again to %private_j : !fir.ref<i32>
      acc.yield
    } attributes {inclusiveUpperbound = array<i1: true>, seq = [#acc.device_type<none>]}
    acc.yield
  } attributes {collapse = [2], collapseDeviceType = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true, true>, independent = [#acc.device_type<none>]}
  return
}

// CHECK-LABEL: func.func @perfect_nest
// CHECK:       acc.loop {{.*}} to (%arg3, %arg3 : i32, i32)
func.func @perfect_nest(%i: !fir.ref<i32>, %j: !fir.ref<i32>, %out: !fir.ref<i32>, %n: i32) {
  %one = arith.constant 1 : i32
  %private_i = acc.private varPtr(%i : !fir.ref<i32>) recipe(@private_i32) -> !fir.ref<i32>
  %private_j = acc.private varPtr(%j : !fir.ref<i32>) recipe(@private_i32) -> !fir.ref<i32>
  acc.loop private(%private_i, %private_j : !fir.ref<i32>, !fir.ref<i32>) control(%outer : i32, %inner : i32) = (%one, %one : i32, i32) to (%n, %n : i32, i32) step (%one, %one : i32, i32) {
    fir.store %outer to %private_i : !fir.ref<i32>
    fir.store %inner to %private_j : !fir.ref<i32>
    fir.store %n to %out : !fir.ref<i32>
    acc.yield
  } attributes {collapse = [2], collapseDeviceType = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true, true>, independent = [#acc.device_type<none>]}
  return
}
