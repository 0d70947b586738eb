// RUN: accforge-opt %s --acc-recipe-materialization | filecheck %s

// CHECK-NOT: recipe
acc.reduction.recipe @largest : memref<?xi32> reduction_operator <max> init {
^bb0(%original: memref<?xi32>, %bounds: !acc.data_bounds_ty):
  %size = acc.get_extent %bounds : (!acc.data_bounds_ty) -> index
  %copy = memref.alloc(%size) : memref<?xi32>
  acc.yield %copy : memref<?xi32>
} combiner {
^bb0(%into: memref<?xi32>, %from: memref<?xi32>, %first: index, %last: index, %step: index):
  scf.for %i = %first to %last step %step {
  }
  acc.yield %into : memref<?xi32>
} destroy {
^bb0(%original: memref<?xi32>, %copy: memref<?xi32>):
  memref.dealloc %copy : memref<?xi32>
  acc.terminator
}

// CHECK-LABEL: func.func @on_a_loop
// CHECK:       %[[COPY:.*]] = acc.reduction_init %arg0
// CHECK-NEXT:    memref.alloc(%arg3)
// CHECK:       } {acc.par_dims = #acc<par_dims[thread_y, thread_x]>, acc.var_name = #acc.var_name<"x">}
// CHECK-NEXT:  acc.loop worker vector control
// CHECK-NEXT:    memref.load %[[COPY]]
// CHECK:       acc.reduction_combine_region %[[COPY]] into %arg0
// CHECK:         scf.for %{{.*}} = %arg1 to %arg2 step %c1
// CHECK-NEXT:    } {acc.par_dims = #acc<par_dims[sequential]>}
// CHECK-NEXT:  } {acc.par_dims = #acc<par_dims[thread_y, thread_x]>}
// CHECK-NEXT:  memref.dealloc %[[COPY]]
func.func @on_a_loop(%x: memref<?xi32>, %first: index, %last: index, %size: index) {
  acc.parallel {
    %section = acc.bounds lowerbound(%first : index) upperbound(%last : index) extent(%size : index)
    %copy = acc.reduction varPtr(%x : memref<?xi32>) bounds(%section) recipe(@largest) -> memref<?xi32> {name = "x"}
    acc.loop worker vector reduction(%copy : memref<?xi32>) control(%i : index) = (%first : index) to (%last : index) step (%size : index) {
      %value = memref.load %copy[%i] : memref<?xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// The result goes to the device's copy of the variable, over all dimensions of gangs.
// CHECK-LABEL: func.func @on_a_construct
// CHECK:       %[[DEVICE:.*]] = acc.present
// CHECK:       acc.reduction_init %[[DEVICE]]
// CHECK:       } {acc.par_dims = #acc<par_dims[block_y, block_x]>}
// CHECK:       acc.reduction_combine_region %{{.*}} into %[[DEVICE]]
func.func @on_a_construct(%x: memref<?xi32>, %n: index) {
  %section = acc.bounds extent(%n : index)
  %device = acc.present varPtr(%x : memref<?xi32>) -> memref<?xi32>
  %copy = acc.reduction varPtr(%x : memref<?xi32>) bounds(%section) recipe(@largest) -> memref<?xi32>
  acc.parallel dataOperands(%device : memref<?xi32>) num_gangs({%n : index, %n : index}) reduction(%copy : memref<?xi32>) {
    acc.yield
  }
  return
}
