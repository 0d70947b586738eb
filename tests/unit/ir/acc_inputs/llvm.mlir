llvm.mlir.global internal constant @greeting("hello")
llvm.mlir.global @count(3 : i32) {alignment = 8 : i64} : i32
llvm.mlir.global external @table() {acc.declare = #acc.declare<dataClause = acc_copyin>} : !llvm.array<2 x array<3 x ptr>> {
  %zero = llvm.mlir.zero : !llvm.array<2 x array<3 x !llvm.ptr>>
  llvm.return %zero : !llvm.array<2 x array<3 x ptr>>
}
llvm.func @outside(!llvm.ptr<3>, !llvm.struct<"pair", packed (i8, f32)>) -> f64
llvm.func internal @start() attributes {note} {
  llvm.return
}
llvm.func @work(%n: i32, %x: f32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x i32 {alignment = 4 : i64} : (i32) -> !llvm.ptr
  %address = llvm.mlir.addressof @count : !llvm.ptr
  %old = llvm.load %address : !llvm.ptr -> i32
  %sum = llvm.add %old, %n : i32
  %bits = llvm.and %sum, %n : i32
  %most = llvm.intr.smax(%bits, %n) : (i32, i32) -> i32
  %less = llvm.icmp "slt" %most, %n : i32
  %twice = llvm.fadd %x, %x : f32
  llvm.store %most, %slot : i32, !llvm.ptr
  %empty = llvm.mlir.undef : !llvm.struct<(i32, array<2 x f32>)>
  %filled = llvm.insertvalue %twice, %empty[1, 0] : !llvm.struct<(i32, array<2 x f32>)>
  %first = llvm.extractvalue %filled[0] : !llvm.struct<(i32, array<2 x f32>)>
  llvm.call @start() : () -> ()
  %again = llvm.call @work(%first, %x) : (i32, f32) -> i32
  nvvm.barrier0
  nvvm.barrier id = %one number_of_threads = %n
  nvvm.bar.warp.sync %n : i32
  llvm.return %again : i32
}
llvm.mlir.global_ctors ctors = [@start], priorities = [7 : i32], data = [#llvm.zero]
llvm.mlir.global_dtors dtors = [@start], priorities = [7 : i32], data = [#llvm.zero]
func.func private @targets() attributes {plain = #nvvm.target, tuned = #nvvm.target<O = 3, chip = "sm_90">}
