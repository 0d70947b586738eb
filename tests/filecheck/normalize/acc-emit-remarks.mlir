// RUN: accforge-opt %s -acc-emit-remarks-private -acc-compute-lowering -acc-emit-remarks-data \
// RUN:   -acc-emit-remarks-loop=gpu-dim-separator=% -remarks-filter=acc-emit.* -verify-diagnostics

!f = memref<f32>
acc.private.recipe @own : !f init {
^bb0(%original: !f):
  %copy = memref.alloca() : !f
  acc.yield %copy : !f
}

func.func @loops(%a: !f, %b: !f, %c: !f, %n: index, %lanes: i32) {
  %one = arith.constant 1 : index
  %gangs = arith.constant 6 : i32
  // expected-remark @below {{Category:acc-emit-remarks-data | Function=loops | Remark="Generating implicit copy(c) [if not already present]"}}
  %mapped = acc.copyin varPtr(%c : !f) -> !f {dataClause = #acc<data_clause acc_copy>, implicit = true, name = "c"}
  acc.parallel num_gangs({%gangs : i32}) vector_length(%lanes : i32) dataOperands(%mapped : !f) {
    %t = acc.private varPtr(%a : !f) recipe(@own) -> !f {name = "t"}
    %s = acc.private varPtr(%b : !f) recipe(@own) -> !f {name = "s"}
    %u = acc.private varPtr(%c : !f) recipe(@own) -> !f {implicit = true}
    // expected-remark @below {{"Generating private(t,s)"}}
    // expected-remark @below {{"Generating implicit private(<unknown>)"}}
    // expected-remark @below {{"!$acc loop gang(6), vector ! blockidx%x threadidx%x"}}
    acc.loop gang vector private(%t, %s, %u : !f, !f, !f) control(%i : index) = (%one : index) to (%n : index) step (%one : index) {
      // expected-remark @below {{"!$acc loop sequential"}}
      scf.for %j = %one to %n step %one {
      }
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

func.func @routine(%n: index) attributes {acc.specialized_routine = #acc.specialized_routine<@r, <worker>, "routine">} {
  %four = arith.constant 4 : index
  %width = acc.par_width %four {par_dim = #acc.par_dim<thread_y>}
  acc.compute_region launch(%workers = %width) ins(%count = %n) : (index) {
    %one = arith.constant 1 : index
    // expected-remark @below {{"!$acc loop worker collapse(3) ! threadidx%y"}}
    scf.parallel (%i) = (%one) to (%count) step (%one) {
    } {acc.par_dims = #acc<par_dims[thread_y]>, acc.collapse_count = 3}
    // expected-remark @below {{Loop is not parallelized}}
    scf.execute_region {
      scf.yield
    } {acc.unstructured_independent_loop}
    acc.yield
  } {origin = "acc.routine"}
  return
}

func.func @directives(%a: !f) {
  %y = acc.create varPtr(%a : !f) -> !f {dataClause = #acc<data_clause acc_create_zero>, name = "y"}
  // expected-remark @below {{"Generating enter data create(zero:x, y) [if not already present]"}}
  %x = acc.create varPtr(%a : !f) -> !f {dataClause = #acc<data_clause acc_create_zero>, name = "x"}
  %unnamed = acc.copyin varPtr(%a : !f) -> !f
  acc.enter_data dataOperands(%y, %unnamed, %x : !f, !f, !f)

  // expected-remark @below {{"Generating default present(p)"}}
  %p = acc.present varPtr(%a : !f) -> !f {acc.from_default, implicit = true, name = "p"}
  %lookup = acc.getdeviceptr varPtr(%a : !f) -> !f {name = "lookup"}
  acc.data dataOperands(%p, %lookup : !f, !f) {
    acc.terminator
  }

  // expected-remark @below {{"Generating private(own)"}}
  %own = acc.private varPtr(%a : !f) recipe(@own) -> !f {name = "own"}
  // expected-remark @below {{"Generating cache(readonly:near)"}}
  %near = acc.cache varPtr(%a : !f) -> !f {dataClause = #acc<data_clause acc_cache_readonly>, name = "near"}
  acc.kernel_environment dataOperands(%own, %near : !f, !f) {
    acc.compute_region {
      acc.yield
    } {origin = "acc.serial"}
  }

  // expected-remark @below {{"Generating device_resident(r)"}}
  %r = acc.declare_device_resident varPtr(%a : !f) -> !f {name = "r"}
  %token = acc.declare_enter dataOperands(%r : !f)
  acc.declare_exit token(%token)
  %global = acc.create varPtr(%a : !f) -> !f {name = "global"}
  acc.declare_enter dataOperands(%global : !f)

  // expected-remark @below {{"Generating exit data delete(x)"}}
  %gone = acc.getdeviceptr varPtr(%a : !f) -> !f {dataClause = #acc<data_clause acc_delete>, name = "x"}
  acc.exit_data dataOperands(%gone : !f)
  return
}

func.func @bookkeeping(%a: !f) {
  %internal = acc.present varPtr(%a : !f) -> !f {name = "a", synthetic}
  acc.data dataOperands(%internal : !f) {
    acc.terminator
  }
  return
}
