// RUN: accforge-opt %s --acc-loop-tiling | filecheck %s --check-prefixes=CHECK,NESTED
// RUN: accforge-opt %s --acc-loop-tiling=grouped=true | filecheck %s --check-prefixes=CHECK,GROUPED

// CHECK-LABEL: func.func @all_levels
// NESTED:      acc.loop gang worker control({{.*}}) step (%c4 : index)
// NESTED-NEXT:   acc.loop control({{.*}}) step (%c32 : index)
// NESTED:          acc.loop vector control(%{{[a-z0-9]+}} : index) =
// NESTED-NEXT:       acc.loop control(
// GROUPED:     acc.loop gang worker control({{.*}}) step (%c32, %c4 : index, index)
// GROUPED:       acc.loop vector control(%{{.*}} : index, %{{.*}} : index) =
// GROUPED-NOT:   acc.loop
func.func @all_levels(%n: index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %star = arith.constant -1 : i32
  acc.loop gang worker vector tile({%c4 : index, %star : i32}) control(%i : index, %j : index) = (%c1, %c1 : index, index) to (%n, %n : index, index) step (%c1, %c1 : index, index) {
    acc.yield
  } attributes {independent = [#acc.device_type<none>]}
  return
}

// CHECK-LABEL: func.func @workers_take_the_elements
// CHECK:       acc.loop gang control(
// CHECK:         arith.maxsi
// CHECK-NEXT:    acc.loop worker control(
func.func @workers_take_the_elements(%n: index) {
  %down = arith.constant -1 : index
  %c4 = arith.constant 4 : index
  acc.loop gang worker tile({%c4 : index}) control(%i : index) = (%n : index) to (%down : index) step (%down : index) {
    acc.yield
  } attributes {independent = [#acc.device_type<none>]}
  return
}
