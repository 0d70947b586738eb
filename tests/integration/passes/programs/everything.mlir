// Gives most passes some work. Each row of `a` becomes the reverse of 3*a + 2; `sums` gets each row's sum plus one,
// and `total` grows by the sum of all.
memref.global constant @gain : memref<i64> = dense<3>

acc.private.recipe @own_row : memref<24xi64> init {
^bb0(%original: memref<24xi64>):
  %copy = memref.alloca() : memref<24xi64>
  acc.yield %copy : memref<24xi64>
}

acc.reduction.recipe @add : memref<i64> reduction_operator <add> init {
^bb0(%original: memref<i64>):
  %zero = arith.constant 0 : i64
  %copy = memref.alloca() : memref<i64>
  memref.store %zero, %copy[] : memref<i64>
  acc.yield %copy : memref<i64>
} combiner {
^bb0(%into: memref<i64>, %from: memref<i64>):
  %left = memref.load %into[] : memref<i64>
  %right = memref.load %from[] : memref<i64>
  %both = arith.addi %left, %right : i64
  memref.store %both, %into[] : memref<i64>
  acc.yield %into : memref<i64>
}

acc.routine @scale_routine func(@scale) bind(@scale_on_device) seq
acc.routine @magnitude_routine func(@magnitude) bind("fabs") seq
func.func private @never_called()

func.func @magnitude(%v: f64) -> f64 attributes {acc.routine_info = #acc.routine_info<[@magnitude_routine]>} {
  %result = math.absf %v : f64
  return %result : f64
}

func.func @scale(%v: i64) -> i64 attributes {acc.routine_info = #acc.routine_info<[@scale_routine]>} {
  %three = arith.constant 3 : i64
  %scaled = arith.muli %v, %three : i64
  return %scaled : i64
}

func.func @scale_on_device(%v: i64) -> i64 {
  %address = memref.get_global @gain : memref<i64>
  %gain = memref.load %address[] : memref<i64>
  %scaled = arith.muli %v, %gain : i64
  acc.wait
  return %scaled : i64
}

func.func @everything(%a: memref<?x?xi64>, %sums: memref<?xi64>, %total: memref<i64>, %on: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c23 = arith.constant 23 : index
  %zero = arith.constant 0 : i64
  %two = arith.constant 2 : i64
  %unit = arith.constant 1 : i64
  %is_less = arith.cmpi slt, %unit, %two : i64
  %one = arith.select %is_less, %unit, %two : i64
  %n = memref.dim %a, %c0 : memref<?x?xi64>
  %m = memref.dim %a, %c1 : memref<?x?xi64>
  %t = memref.alloca() : memref<i64>
  %offset = memref.alloca() : memref<i64>
  %row = memref.alloca() : memref<24xi64>
  memref.store %two, %offset[] : memref<i64>

  // An orphan loop, on the host.
  acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
    memref.store %zero, %sums[%i] : memref<?xi64>
    acc.yield
  } attributes {seq = [#acc.device_type<none>]}

  %entered = acc.copyin varPtr(%sums : memref<?xi64>) -> memref<?xi64> {name = "sums", structured = false}
  acc.enter_data if(%on) dataOperands(%entered : memref<?xi64>)

  %da = acc.copyin varPtr(%a : memref<?x?xi64>) -> memref<?x?xi64> {dataClause = #acc<data_clause acc_copy>, name = "a"}
  acc.parallel dataOperands(%da : memref<?x?xi64>) if(%on) {
    acc.loop tile({%c8 : index, %c8 : index}) control(%i : index, %j : index) = (%c0, %c0 : index, index) to (%n, %m : index, index) step (%c1, %c1 : index, index) {
      %v = memref.load %a[%i, %j] : memref<?x?xi64>
      %scaled = func.call @scale(%v) : (i64) -> i64
      memref.store %scaled, %t[] : memref<i64>
      %again = memref.load %t[] : memref<i64>
      %add = memref.load %offset[] : memref<i64>
      %new = arith.addi %again, %add : i64
      memref.store %new, %a[%i, %j] : memref<?x?xi64>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.copyout accPtr(%da : memref<?x?xi64>) to varPtr(%a : memref<?x?xi64>) {dataClause = #acc<data_clause acc_copy>, name = "a"}

  %sum = acc.reduction varPtr(%total : memref<i64>) recipe(@add) -> memref<i64> {name = "total"}
  acc.parallel reduction(%sum : memref<i64>) {
    %own = acc.private varPtr(%row : memref<24xi64>) recipe(@own_row) -> memref<24xi64> {name = "row"}
    acc.loop gang private(%own : memref<24xi64>) control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      acc.loop vector control(%j : index) = (%c0 : index) to (%m : index) step (%c1 : index) {
        %v = memref.load %a[%i, %j] : memref<?x?xi64>
        memref.store %v, %own[%j] : memref<24xi64>
        %old = memref.load %sum[] : memref<i64>
        %new = arith.addi %old, %v : i64
        memref.store %new, %sum[] : memref<i64>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.loop vector control(%j : index) = (%c0 : index) to (%m : index) step (%c1 : index) {
        %mirror = arith.subi %c23, %j : index
        %v = memref.load %own[%mirror] : memref<24xi64>
        memref.store %v, %a[%i, %j] : memref<?x?xi64>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }

  acc.kernels {
    scf.for %i = %c0 to %n step %c1 {
      memref.store %one, %sums[%i] : memref<?xi64>
    }
    acc.terminator
  }

  acc.serial {
    scf.for %i = %c0 to %n step %c1 {
      scf.for %j = %c0 to %m step %c1 {
        %v = memref.load %a[%i, %j] : memref<?x?xi64>
        %old = memref.load %sums[%i] : memref<?xi64>
        %real = arith.sitofp %v : i64 to f64
        %size = func.call @magnitude(%real) : (f64) -> f64
        %whole = arith.fptosi %size : f64 to i64
        %new = arith.addi %old, %whole : i64
        memref.store %new, %sums[%i] : memref<?xi64>
      }
    }
    acc.yield
  }

  %leaving = acc.getdeviceptr varPtr(%sums : memref<?xi64>) -> memref<?xi64> {dataClause = #acc<data_clause acc_copyout>, name = "sums", structured = false}
  acc.exit_data if(%on) dataOperands(%leaving : memref<?xi64>)
  acc.copyout accPtr(%leaving : memref<?xi64>) to varPtr(%sums : memref<?xi64>) {name = "sums", structured = false}
  return
}
