func.func @entries(%x: memref<8xf32>, %holder: memref<memref<8xf32>>, %raw: !llvm.ptr, %n: i32, %m: index, %c: i1)
    attributes {acc.declare_action = #acc.declare_action<postAlloc = @entries, preDealloc = @entries>} {
  %b = acc.bounds startIdx(%n : i32) stride(%m : index) extent(%m : index) upperbound(%n : i32) lowerbound(%n : i32)
      {strideInBytes = true}
  %e = acc.bounds extent(%m : index) {strideInBytes = false}
  %copy = acc.copyin var(%x : memref<8xf32>) varType(tensor<8xf32>) async bounds(%b, %e)
      varPtrPtr(%holder : memref<memref<8xf32>>) -> memref<8xf32>
      {name = "x(1:n)", implicit = true, structured = false, dataClause = #acc<data_clause acc_copy>,
       modifiers = #acc<data_clause_modifier capture, alwaysout, readonly, alwaysin>, acc.var_name = #acc.var_name<"x">}
  %create = acc.create varPtr(%raw : !llvm.ptr) varType(f64) async(%n : i32 [#acc.device_type<nvidia>]) -> !llvm.ptr
      {structured = true, modifiers = #acc<data_clause_modifier zero>,
       acc.declare = #acc.declare<dataClause = acc_create, implicit = true>}
  %present = acc.present varPtr(%x : memref<8xf32>) varType(f32) -> memref<8xf32>
  %nocreate = acc.nocreate varPtr(%x : memref<8xf32>) -> memref<8xf32>
  %attach = acc.attach varPtr(%holder : memref<memref<8xf32>>) -> memref<memref<8xf32>>
  %deviceptr = acc.deviceptr varPtr(%x : memref<8xf32>) -> memref<8xf32>
  %found = acc.getdeviceptr varPtr(%x : memref<8xf32>) -> memref<8xf32> {dataClause = #acc<data_clause acc_delete>}
  %update = acc.update_device varPtr(%x : memref<8xf32>) -> memref<8xf32>
  %use = acc.use_device varPtr(%x : memref<8xf32>) -> memref<8xf32>
  %resident = acc.declare_device_resident varPtr(%x : memref<8xf32>) -> memref<8xf32>
  %link = acc.declare_link varPtr(%x : memref<8xf32>) -> memref<8xf32>
  %cache = acc.cache varPtr(%x : memref<8xf32>) -> memref<8xf32>
  %map = acc.firstprivate_map varPtr(%x : memref<8xf32>) -> memref<8xf32>
  acc.data wait({%n : i32}) dataOperands(%copy, %create : memref<8xf32>, !llvm.ptr) async if(%c) {
    acc.terminator
  } attributes {defaultAttr = #acc<defaultvalue none>}
  acc.host_data dataOperands(%use : memref<8xf32>) if(%c) {
    acc.terminator
  } attributes {ifPresent}
  acc.enter_data dataOperands(%copy : memref<8xf32>) wait(%n, %m : i32, index) wait_devnum(%n : i32) async if(%c)
  acc.exit_data dataOperands(%found : memref<8xf32>) wait async(%m : index) attributes {finalize}
  acc.update dataOperands(%update : memref<8xf32>) wait async(%n : i32) if(%c) attributes {ifPresent}
  %token = acc.declare_enter dataOperands(%resident, %link : memref<8xf32>, memref<8xf32>)
  acc.declare_exit dataOperands(%link : memref<8xf32>) token(%token)
  acc.declare dataOperands(%present : memref<8xf32>) {
    acc.terminator
  }
  acc.copyout accVar(%copy : memref<8xf32>) bounds(%b) async(%n : i32) to varPtr(%x : memref<8xf32>) varType(tensor<8xf32>)
      {name = "x", modifiers = #acc<data_clause_modifier alwaysout>}
  acc.update_host accPtr(%found : memref<8xf32>) to varPtr(%x : memref<8xf32>) {structured = false}
  acc.delete accPtr(%create : !llvm.ptr) bounds(%e) async {dataClause = #acc<data_clause acc_create>}
  acc.detach accPtr(%attach : memref<memref<8xf32>>)
  return
}
