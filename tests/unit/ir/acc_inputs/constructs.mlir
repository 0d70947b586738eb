acc.private.recipe @fresh : memref<f32> attributes {kind = #acc.recipe_kind<private_recipe>} init {
^bb0(%original: memref<f32>, %bounds: !acc.data_bounds_ty):
  %low = acc.get_lowerbound %bounds : (!acc.data_bounds_ty) -> index
  %high = acc.get_upperbound %bounds {note} : (!acc.data_bounds_ty) -> index
  %stride = acc.get_stride %bounds : (!acc.data_bounds_ty) -> index
  %extent = acc.get_extent %bounds : (!acc.data_bounds_ty) -> index
  acc.yield {note} %original : memref<f32>
} destroy {
^bb0(%original: memref<f32>):
  acc.terminator
}
acc.firstprivate.recipe @copied : memref<f32> init {
^bb0(%original: memref<f32>):
  acc.yield %original : memref<f32>
} copy {
^bb0(%from: memref<f32>, %to: memref<f32>):
  acc.terminator {note}
}
acc.reduction.recipe @"sum of all" : memref<f32> reduction_operator<add> init {
^bb0(%original: memref<f32>):
  acc.yield %original : memref<f32>
} combiner {
^bb0(%left: memref<f32>, %right: memref<f32>):
  acc.yield %left : memref<f32>
} destroy {
^bb0(%original: memref<f32>):
  acc.yield
}

func.func @compute(%x: memref<f32>, %n: i32, %m: index, %c: i1) {
  %in = acc.copyin varPtr(%x : memref<f32>) -> memref<f32>
  %p = acc.private varPtr(%x : memref<f32>) recipe(@fresh) -> memref<f32>
  %f = acc.firstprivate varPtr(%x : memref<f32>) recipe(@copied) -> memref<f32>
  %r = acc.reduction varPtr(%x : memref<f32>) recipe(@"sum of all") -> memref<f32>
  acc.parallel combined(loop) reduction(%r : memref<f32>) if(%c) self(%c) wait vector_length(%n : i32)
      private(%p : memref<f32>) num_workers(%n : i32, %m : index [#acc.device_type<nvidia>])
      num_gangs({%n : i32, %m : index}, {%n : i32} [#acc.device_type<star>]) firstprivate(%f : memref<f32>) async
      dataOperands(%in : memref<f32>) {
    acc.yield
  } attributes {selfAttr, defaultAttr = #acc<defaultvalue present>, note = 1}
  acc.kernels async(%n : i32 [#acc.device_type<host>]) private(%p : memref<f32>)
      wait([#acc.device_type<radeon>], {devnum: %n : i32, %m : index}, {%n : i32} [#acc.device_type<nvidia>]) {
    acc.terminator
  }
  acc.serial wait({%n : i32}) reduction(%r : memref<f32>) firstprivate(%f : memref<f32>) {
  } attributes {defaultAttr = #acc<defaultvalue none>}
  acc.kernel_environment wait({devnum: %n : i32, %n : i32}) async(%m : index) dataOperands(%in : memref<f32>) {
    acc.wait
  } {note}
  acc.loop combined(kernels) cache(%in : memref<f32>) reduction(%r : memref<f32>) tile({%n : i32, %m : index})
      firstprivate(%f : memref<f32>) private(%p : memref<f32>) vector(%n : i32) worker
      gang([#acc.device_type<host>], {static=%n : i32, dim=%n : i32, num=%m : index} [#acc.device_type<nvidia>])
      control(%i : i32, %j : index) = (%n, %m : i32, index) to (%n, %m : i32, index) step (%n, %m : i32, index) {
    acc.yield
  } attributes {inclusiveUpperbound = array<i1: true, false>, collapse = [2], collapseDeviceType = [#acc.device_type<none>],
                independent = [#acc.device_type<none>], seq = [#acc.device_type<radeon>, #acc.device_type<multicore>], note}
  %last = acc.loop gang {
    acc.loop control(%i : i32) = (%n : i32) to (%n : i32) step (%n : i32) {
      acc.yield
    } attributes {seq = [#acc.device_type<none>]}
    acc.yield %n : i32
  } (i32) attributes {unstructured, auto_ = [#acc.device_type<none>]}
  acc.loop {
    acc.yield
  } attributes {unstructured, seq = [#acc.device_type<none>]}
  return
}

func.func @atomics(%x: memref<i32>, %v: memref<i32>, %n: i32, %c: i1) {
  acc.atomic.read if(%c) %v = %x : memref<i32>, memref<i32>, i32 {note}
  acc.atomic.write if(%c) %x = %n : memref<i32>, i32
  acc.atomic.capture if(%c) {
    acc.atomic.update %x : memref<i32> {
    ^bb0(%old: i32):
      acc.yield %n : i32
    } {note}
    acc.atomic.read %v = %x : memref<i32>, memref<i32>, i32
  }
  return
}

func.func @runtime(%n: i32, %m: index, %c: i1) {
  acc.init if(%c) device_num(%n : i32) attributes {device_types = [#acc.device_type<nvidia>]}
  acc.shutdown
  acc.set if(%c) device_num(%m : index) default_async(%n : i32) attributes {device_type = #acc.device_type<default>}
  acc.wait async
  acc.wait(%n, %m : i32, index) if(%c) wait_devnum(%n : i32) async(%m : index)
  return
}

func.func private @work() attributes {acc.routine_info = #acc.routine_info<[@plain, @bound]>,
                                      acc.specialized_routine = #acc.specialized_routine<@plain, <gang_dim2>, "work">}
acc.routine @plain func(@work)
acc.routine @bound func(@work) implicit nohost seq bind("by_text" [#acc.device_type<host>], @work) attributes {note}
acc.routine @ganged func(@work) gang nohost
acc.routine @second func(@work) gang(dim: 2 : i64)
acc.routine @mixed func(@work) vector([#acc.device_type<host>]) worker([#acc.device_type<multicore>])
    gang([#acc.device_type<radeon>], dim: 3 : i64 [#acc.device_type<nvidia>])
acc.global_ctor @at_start {
  acc.terminator
}
acc.global_dtor @at_end {
  acc.terminator
} attributes {note}
