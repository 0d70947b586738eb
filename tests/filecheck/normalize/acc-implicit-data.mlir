// RUN: accforge-opt %s -acc-implicit-data -split-input-file | filecheck %s

// CHECK:       acc.firstprivate.recipe @firstprivatization_memref_f32_ : memref<f32> init {
// CHECK:         memref.alloca() : memref<f32>
// CHECK:         memref.copy
// CHECK-NOT:   acc.firstprivate.recipe
// CHECK-LABEL: func.func @scalars_and_arrays
// CHECK-NEXT:    %[[FACTOR:.*]] = acc.firstprivate varPtr(%arg0 : memref<f32>) recipe(@firstprivatization_memref_f32_)
// CHECK-NEXT:    %[[ROW:.*]] = acc.copyin varPtr(%arg1 : {{.*}}acc_copy>, implicit = true
// CHECK-NEXT:    acc.parallel dataOperands(%[[ROW]] : memref<?xf32>) firstprivate(%[[FACTOR]] : memref<f32>)
// CHECK-NEXT:      memref.load %[[FACTOR]][]
// CHECK-NEXT:      memref.store %{{.*}}, %[[ROW]][%arg2]
// CHECK:         acc.copyout accPtr(%[[ROW]] : memref<?xf32>) to varPtr(%arg1 :
// CHECK:         acc.firstprivate varPtr(%arg0 : memref<f32>) recipe(@firstprivatization_memref_f32_)
func.func @scalars_and_arrays(%factor: memref<f32>, %row: memref<?xf32>, %i: index) {
  acc.parallel {
    %v = memref.load %factor[] : memref<f32>
    memref.store %v, %row[%i] : memref<?xf32>
    acc.yield
  }
  acc.serial {
    %v = memref.load %factor[] : memref<f32>
    acc.yield
  }
  return
}

// -----

// In `kernels`, only a scalar that may be written comes back, also when the write goes through a view.
// CHECK-LABEL: func.func @kernels_scalars
// CHECK:         %[[IN:.*]] = acc.copyin varPtr(%arg0
// CHECK:         %[[OUT:.*]] = acc.copyin varPtr(%arg1
// CHECK:         acc.copyout accPtr(%[[OUT]]
// CHECK-NEXT:    acc.delete accPtr(%[[IN]]
func.func @kernels_scalars(%in: memref<i32>, %out: memref<i32>) {
  acc.kernels {
    %v = memref.load %in[] : memref<i32>
    %view = memref.cast %out : memref<i32> to memref<i32, strided<[], offset: ?>>
    memref.store %v, %view[] : memref<i32, strided<[], offset: ?>>
    acc.terminator
  }
  return
}

// -----

// CHECK-LABEL: func.func @view_before_parent
// CHECK:         %[[VIEW:.*]] = memref.subview
// CHECK-NEXT:    %[[WHOLE:.*]] = acc.copyin varPtr(%arg0
// CHECK-NEXT:    %[[PART:.*]] = acc.present varPtr(%[[VIEW]]
// CHECK-NEXT:    acc.serial dataOperands(%[[WHOLE]], %[[PART]] :
// CHECK:         acc.delete accPtr(%[[PART]]
// CHECK-NEXT:    acc.copyout accPtr(%[[WHOLE]]
func.func @view_before_parent(%all: memref<8xf32>, %i: index) {
  %half = memref.subview %all[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  acc.serial {
    %v = memref.load %half[%i] : memref<4xf32, strided<[1], offset: 4>>
    memref.store %v, %all[%i] : memref<8xf32>
    acc.yield
  }
  return
}

// -----

// Two columns interleave in memory, so the matrix is mapped for them.
// CHECK-LABEL: func.func @two_columns
// CHECK:         acc.copyin varPtr(%arg0
// CHECK-NEXT:    acc.present
// CHECK-NEXT:    acc.present
// CHECK-NEXT:    acc.serial
func.func @two_columns(%matrix: memref<4x2xf32>, %i: index) {
  %left = memref.subview %matrix[0, 0] [4, 1] [1, 1] : memref<4x2xf32> to memref<4xf32, strided<[2]>>
  %right = memref.subview %matrix[0, 1] [4, 1] [1, 1] : memref<4x2xf32> to memref<4xf32, strided<[2], offset: 1>>
  acc.serial {
    %v = memref.load %left[%i] : memref<4xf32, strided<[2]>>
    memref.store %v, %right[%i] : memref<4xf32, strided<[2], offset: 1>>
    acc.yield
  }
  return
}

// -----

// CHECK-LABEL: func.func @element_is_no_scalar
// CHECK-NOT:     acc.firstprivate
// CHECK:         acc.copyout
func.func @element_is_no_scalar(%all: memref<8xf32>, %v: f32) {
  %slot = memref.subview %all[3] [1] [1] : memref<8xf32> to memref<f32, strided<[], offset: 3>>
  acc.serial {
    memref.store %v, %slot[] : memref<f32, strided<[], offset: 3>>
    acc.yield
  }
  return
}

// -----

// CHECK-LABEL: func.func @explicit_part_first
// CHECK:         %[[WHOLE:.*]] = acc.copyin varPtr(%arg0
// CHECK-NEXT:    %[[PART:.*]] = acc.create
// CHECK-NEXT:    acc.data dataOperands(%[[WHOLE]], %[[PART]] :
// CHECK:         acc.delete accPtr(%[[PART]]
// CHECK-NEXT:    acc.copyout accPtr(%[[WHOLE]]
func.func @explicit_part_first(%all: memref<8xf32>) {
  %half = memref.subview %all[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  %part = acc.create varPtr(%half : memref<4xf32, strided<[1]>>) -> memref<4xf32, strided<[1]>>
  %whole = acc.copyin varPtr(%all : memref<8xf32>) -> memref<8xf32>
  acc.data dataOperands(%part, %whole : memref<4xf32, strided<[1]>>, memref<8xf32>) {
    acc.terminator
  }
  acc.copyout accPtr(%whole : memref<8xf32>) to varPtr(%all : memref<8xf32>)
  acc.delete accPtr(%part : memref<4xf32, strided<[1]>>)
  return
}

// -----

// CHECK-LABEL: func.func @visible_clauses
// CHECK:         %[[SECTION:.*]] = acc.bounds
// CHECK:         acc.data
// CHECK-NEXT:      acc.present varPtr(%arg0 : memref<8xf32>) bounds(%[[SECTION]])
// CHECK-NEXT:      acc.nocreate varPtr(%arg1
// CHECK-NEXT:      acc.present varPtr(%arg2 {{.*}}acc.from_default
func.func @visible_clauses(%a: memref<8xf32>, %b: memref<8xf32>, %c: memref<8xf32>, %i: index) {
  %section = acc.bounds upperbound(%i : index)
  %da = acc.create varPtr(%a : memref<8xf32>) bounds(%section) -> memref<8xf32>
  %db = acc.nocreate varPtr(%b : memref<8xf32>) -> memref<8xf32>
  acc.data dataOperands(%da, %db : memref<8xf32>, memref<8xf32>) {
    acc.serial {
      %v = memref.load %a[%i] : memref<8xf32>
      memref.store %v, %b[%i] : memref<8xf32>
      memref.store %v, %c[%i] : memref<8xf32>
      acc.yield
    }
    acc.terminator
  } attributes {defaultAttr = #acc<defaultvalue present>}
  return
}

// -----

acc.reduction.recipe @keep : memref<i32> reduction_operator <max> init {
^bb0(%original: memref<i32>):
  %copy = memref.alloca() : memref<i32>
  acc.yield %copy : memref<i32>
} combiner {
^bb0(%into: memref<i32>, %from: memref<i32>):
  acc.yield %into : memref<i32>
}

// The body names the variable itself, and the construct has no data clause for it.
// CHECK-LABEL: func.func @reduction_implies_copy
// CHECK-NEXT:    %[[MAPPED:.*]] = acc.copyin varPtr(%arg0 {{.*}}acc_reduction
// CHECK-NEXT:    %[[OWN:.*]] = acc.reduction varPtr(%[[MAPPED]]
// CHECK-NEXT:    acc.parallel
// CHECK-NEXT:      memref.store %arg1, %[[OWN]][]
// CHECK:         acc.copyout accPtr(%[[MAPPED]]
func.func @reduction_implies_copy(%best: memref<i32>, %v: i32) {
  %own = acc.reduction varPtr(%best : memref<i32>) recipe(@keep) -> memref<i32>
  acc.parallel reduction(%own : memref<i32>) {
    memref.store %v, %best[] : memref<i32>
    acc.yield
  }
  return
}

// -----

// CHECK-LABEL: func.func @same_queue
// CHECK:         acc.copyin varPtr(%arg0 : memref<8xi32>) async(%arg1 : i32)
// CHECK:         acc.copyout accPtr(%{{.*}}) async(%arg1 : i32)
func.func @same_queue(%a: memref<8xi32>, %queue: i32, %i: index) {
  acc.serial async(%queue : i32) {
    memref.store %queue, %a[%i] : memref<8xi32>
    acc.yield
  }
  return
}

// -----

memref.global constant @table : memref<2xi32> = dense<[3, 5]>
memref.global @count : memref<i32> = dense<0> {acc.declare = #acc.declare<dataClause = acc_create>}

// A constant is not copied back, and a declared global is on the device already.
// CHECK-LABEL: func.func @globals
// CHECK:         %[[COUNT:.*]] = memref.get_global @count
// CHECK-NEXT:    %[[TABLE:.*]] = acc.copyin
// CHECK-NEXT:    acc.serial dataOperands(%[[TABLE]] : memref<2xi32>) {
// CHECK:           memref.store %{{.*}}, %[[COUNT]][]
// CHECK:         acc.delete accPtr(%[[TABLE]]
func.func @globals(%i: index) {
  %table = memref.get_global @table : memref<2xi32>
  %count = memref.get_global @count : memref<i32>
  acc.serial {
    %v = memref.load %table[%i] : memref<2xi32>
    memref.store %v, %count[] : memref<i32>
    acc.yield
  }
  return
}

// -----

// CHECK-LABEL: func.func @combined
// CHECK:         %[[LIMIT:.*]] = acc.firstprivate varPtr(%arg0
// CHECK:         %[[SCRATCH:.*]] = acc.firstprivate varPtr(%arg1
// CHECK:         acc.parallel combined(loop) firstprivate(%[[LIMIT]] : memref<index>)
// CHECK:           acc.loop combined(parallel) firstprivate(%[[SCRATCH]] : memref<index>)
func.func @combined(%limit: memref<index>, %scratch: memref<index>, %one: index) {
  acc.parallel combined(loop) {
    %n = memref.load %limit[] : memref<index>
    acc.loop combined(parallel) control(%i : index) = (%one : index) to (%n : index) step (%one : index) {
      memref.store %i, %scratch[] : memref<index>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
