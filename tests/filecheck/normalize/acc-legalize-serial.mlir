// RUN: accforge-opt %s --acc-legalize-serial | filecheck %s

// CHECK-LABEL: func.func @two_regions
// CHECK-NEXT:  %[[ONE:.*]] = arith.constant 1 : i32
// CHECK-NEXT:  acc.parallel async(%arg0 : i64) num_gangs({%[[ONE]] : i32}) num_workers(%[[ONE]] : i32) vector_length(%[[ONE]] : i32) if(%arg1) {
// CHECK-NOT:   arith.constant
// CHECK:       acc.parallel num_gangs({%[[ONE]] : i32})
// CHECK:       } attributes {note = "kept"}
func.func @two_regions(%queue: i64, %on: i1) {
  acc.serial async(%queue : i64) if(%on) {
    acc.yield
  }
  acc.serial {
    acc.yield
  } attributes {note = "kept"}
  return
}
