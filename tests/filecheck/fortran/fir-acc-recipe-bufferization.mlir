// RUN: accforge-opt %s --fir-acc-recipe-bufferization | filecheck %s

// CHECK:       acc.private.recipe @box : !fir.ref<!fir.box<!fir.array<?xf32>>> init
acc.private.recipe @box : !fir.box<!fir.array<?xf32>> init {
^bb0(%original: !fir.box<!fir.array<?xf32>>):
  acc.yield %original : !fir.box<!fir.array<?xf32>>
}

// CHECK:       acc.private.recipe @private_i32 : !fir.ref<i32> init
acc.private.recipe @private_i32 : !fir.ref<i32> init {
^bb0(%original: !fir.ref<i32>):
  %copy = fir.alloca i32
  acc.yield %copy : !fir.ref<i32>
}

// CHECK-LABEL: func.func @box_clause
// CHECK:       fir.store %arg0 to %[[SLOT:.*]] : !fir.ref<!fir.box<!fir.array<?xf32>>>
// CHECK:       %[[PRIVATE:.*]] = acc.private varPtr(%[[SLOT]] : !fir.ref<!fir.box<!fir.array<?xf32>>>) recipe(@box)
// CHECK:       %[[BOX:.*]] = fir.load %[[PRIVATE]]
// CHECK-NEXT:  fir.box_addr %[[BOX]]
func.func @box_clause(%box: !fir.box<!fir.array<?xf32>>) {
  %private = acc.private var(%box : !fir.box<!fir.array<?xf32>>) recipe(@box) -> !fir.box<!fir.array<?xf32>>
  acc.parallel private(%private : !fir.box<!fir.array<?xf32>>) {
    %address = fir.box_addr %private : (!fir.box<!fir.array<?xf32>>) -> !fir.ref<!fir.array<?xf32>>
    acc.yield
  }
  return
}

// CHECK-LABEL: func.func @reference_clause
// CHECK-NEXT:    acc.private varPtr(%arg0 : !fir.ref<i32>)
func.func @reference_clause(%i: !fir.ref<i32>) {
  %private = acc.private varPtr(%i : !fir.ref<i32>) recipe(@private_i32) -> !fir.ref<i32>
  acc.parallel private(%private : !fir.ref<i32>) {
    acc.yield
  }
  return
}
