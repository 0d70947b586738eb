// RUN: accforge-opt %s --acc-check-loop-nests --verify-diagnostics --split-input-file | filecheck %s

acc.private.recipe @private_i32 : !fir.ref<i32> init {
^bb0(%original: !fir.ref<i32>):
  %copy = fir.alloca i32
  acc.yield %copy : !fir.ref<i32>
}

// CHECK-LABEL: func.func @valid_nest
// CHECK:       acc.loop
func.func @valid_nest(%i: !fir.ref<i32>, %j: !fir.ref<i32>, %out: !fir.ref<i32>, %n: i32) {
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

// -----

acc.private.recipe @private_i32 : !fir.ref<i32> init {
^bb0(%original: !fir.ref<i32>):
  %copy = fir.alloca i32
  acc.yield %copy : !fir.ref<i32>
}

func.func @no_body(%i: !fir.ref<i32>, %j: !fir.ref<i32>, %n: i32) {
  %one = arith.constant 1 : i32
  %private_i = acc.private varPtr(%i : !fir.ref<i32>) recipe(@private_i32) -> !fir.ref<i32>
  %private_j = acc.private varPtr(%j : !fir.ref<i32>) recipe(@private_i32) -> !fir.ref<i32>
  // expected-error @below {{this loop nest has no body}}
  acc.loop private(%private_i, %private_j : !fir.ref<i32>, !fir.ref<i32>) control(%outer : i32, %inner : i32) = (%one, %one : i32, i32) to (%n, %n : i32, i32) step (%one, %one : i32, i32) {
    fir.store %outer to %private_i : !fir.ref<i32>
    fir.store %inner to %private_j : !fir.ref<i32>
    acc.yield
  } attributes {collapse = [2], collapseDeviceType = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true, true>, independent = [#acc.device_type<none>]}
  return
}

// -----

acc.private.recipe @private_i32 : !fir.ref<i32> init {
^bb0(%original: !fir.ref<i32>):
  %copy = fir.alloca i32
  acc.yield %copy : !fir.ref<i32>
}

func.func @triangular_nest(%i: !fir.ref<i32>, %j: !fir.ref<i32>, %out: !fir.ref<i32>, %n: i32) {
  %outer_value = fir.load %i : !fir.ref<i32>
  %one = arith.constant 1 : i32
  %private_i = acc.private varPtr(%i : !fir.ref<i32>) recipe(@private_i32) -> !fir.ref<i32>
  %private_j = acc.private varPtr(%j : !fir.ref<i32>) recipe(@private_i32) -> !fir.ref<i32>
  // expected-error @below {{the bounds of loop 2 of this nest depend on an outer loop}}
  acc.loop private(%private_i, %private_j : !fir.ref<i32>, !fir.ref<i32>) control(%outer : i32, %inner : i32) = (%one, %one : i32, i32) to (%n, %outer_value : i32, i32) step (%one, %one : i32, i32) {
    fir.store %outer to %private_i : !fir.ref<i32>
    fir.store %inner to %private_j : !fir.ref<i32>
    fir.store %n to %out : !fir.ref<i32>
    acc.yield
  } attributes {collapse = [2], collapseDeviceType = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true, true>, independent = [#acc.device_type<none>]}
  return
}
