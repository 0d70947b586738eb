// `canonicalize` and `cse` must each give the same text as mlir-opt for these functions.
func.func private @use(index)
func.func @identities(%a: i32, %b: i32) -> (i32, i32, i32, i32, i32, i32, i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : i32
  %0 = arith.addi %zero, %a : i32
  %1 = arith.muli %0, %one : i32
  %2 = arith.addi %1, %b : i32
  %3 = arith.subi %2, %b : i32
  %4 = arith.addi %a, %five : i32
  %5 = arith.subi %4, %one : i32
  %6 = arith.xori %b, %b : i32
  %7 = arith.divsi %five, %zero : i32
  %8 = arith.subi %five, %a : i32
  %9 = arith.subi %one, %8 : i32
  %10 = arith.cmpi slt, %five, %a : i32
  %11 = arith.addi %b, %a : i32
  return %3, %5, %6, %7, %9, %11, %10 : i32, i32, i32, i32, i32, i32, i1
}
func.func @commuted(%a: i32, %b: i32) -> (i32, i32) {
  %0 = arith.muli %a, %b : i32
  %1 = arith.muli %b, %a : i32
  return %0, %1 : i32, i32
}
func.func @casts(%a: i8, %z: complex<f32>) -> (i64, i16, i8, index, complex<f32>) {
  %0 = arith.extui %a : i8 to i32
  %1 = arith.extsi %0 : i32 to i64
  %2 = arith.trunci %0 : i32 to i16
  %3 = arith.index_cast %a : i8 to index
  %4 = arith.index_cast %3 : index to i8
  %5 = arith.extsi %a : i8 to i32
  %6 = arith.index_cast %5 : i32 to index
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  %7 = complex.create %re, %im : complex<f32>
  return %1, %2, %4, %6, %7 : i64, i16, i8, index, complex<f32>
}
func.func @floats(%x: f32) -> (f32, f32, f32, f64, f32) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f64
  %0 = arith.addf %x, %zero : f32
  %1 = arith.mulf %one, %x : f32
  %2 = arith.divf %zero, %zero : f32
  %3 = math.sqrt %two : f64
  %4 = arith.truncf %3 : f64 to f32
  return %0, %1, %2, %3, %4 : f32, f32, f32, f64, f32
}
func.func @hoisted(%m: memref<?xindex>, %n: index) {
  acc.parallel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %i = %c0 to %n step %c1 {
      %again = arith.constant 1 : index
      %c7 = arith.constant 7 : index
      %j = arith.addi %i, %again : index
      memref.store %c7, %m[%j] : memref<?xindex>
    }
    acc.yield
  }
  return
}
func.func @conditionals(%c: i1, %d: i1, %a: index, %b: index) -> (index, index) {
  %true = arith.constant true
  %0:2 = scf.if %c -> (index, index) {
    scf.yield %a, %a : index, index
  } else {
    scf.yield %b, %a : index, index
  }
  scf.if %true {
    func.call @use(%a) : (index) -> ()
  }
  scf.if %c {
    scf.if %d {
      func.call @use(%b) : (index) -> ()
    }
  } else {
  }
  return %0#0, %0#1 : index, index
}
func.func @adjacent(%c: i1, %a: index, %b: index) {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  scf.if %c {
    %same = arith.select %c, %a, %b : index
    func.call @use(%same) : (index) -> ()
  }
  scf.if %not {
    func.call @use(%b) : (index) -> ()
  }
  return
}
func.func @loops(%n: index, %a: index) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %once = scf.for %i = %c0 to %c1 step %c1 iter_args(%x = %a) -> index {
    %y = arith.muli %x, %x : index
    scf.yield %y : index
  }
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%same = %a, %sum = %c0) -> (index, index) {
    %next = arith.addi %sum, %same : index
    scf.yield %same, %next : index, index
  }
  scf.parallel (%i, %j) = (%c0, %c0) to (%c1, %n) step (%c1, %c1) {
    scf.parallel (%k) = (%c0) to (%a) step (%c1) {
      %at = arith.addi %j, %k : index
      func.call @use(%at) : (index) -> ()
      func.call @use(%i) : (index) -> ()
    }
  }
  %total = scf.parallel (%i) = (%c0) to (%c1) step (%c1) init(%n) -> index {
    scf.reduce(%once : index) {
    ^bb0(%p: index, %q: index):
      %s = arith.subi %p, %q : index
      scf.reduce.return %s : index
    }
  }
  return %total, %r#0, %r#1 : index, index, index
}
func.func @branches(%c: i1, %a: index, %b: index, %k: i32) -> index {
  %false = arith.constant false
  cf.cond_br %false, ^dead, ^choose
^dead:
  func.call @use(%a) : (index) -> ()
  cf.br ^join(%a, %a : index, index)
^choose:
  cf.cond_br %c, ^left, ^right
^left:
  cf.br ^join(%a, %b : index, index)
^right:
  func.call @use(%b) : (index) -> ()
  cf.br ^join(%b, %a : index, index)
^join(%x: index, %unused: index):
  cf.switch %k : i32, [default: ^end, 1: ^end, 2: ^spin(%x : index)]
^spin(%count: index):
  %more = arith.addi %count, %a : index
  func.call @use(%a) : (index) -> ()
  cf.cond_br %c, ^spin(%more : index), ^end
^end:
  return %x : index
}
func.func @memrefs(%m: memref<8x8xf32>, %n: index, %v: f32) -> (index, index, f32, memref<?x?xf32>, memref<?xf32, strided<[?], offset: ?>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %any = memref.cast %m : memref<8x8xf32> to memref<?x?xf32>
  %rows = memref.dim %any, %c0 : memref<?x?xf32>
  %x = memref.load %any[%n, %n] : memref<?x?xf32>
  %new = memref.alloc(%c4, %n) : memref<?x?xf32>
  %columns = memref.dim %new, %c1 : memref<?x?xf32>
  %scratch = memref.alloc() : memref<f32>
  memref.store %v, %scratch[] : memref<f32>
  memref.dealloc %scratch : memref<f32>
  %row = memref.subview %m[%c4, %c1] [1, %c4] [1, %c1] : memref<8x8xf32> to memref<?xf32, strided<[?], offset: ?>>
  return %rows, %columns, %x, %new, %row : index, index, f32, memref<?x?xf32>, memref<?xf32, strided<[?], offset: ?>>
}
func.func @launch(%n: index, %m: memref<?xindex>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %at = arith.addi %bx, %ty : index
    memref.store %at, %m[%at] : memref<?xindex>
    gpu.barrier
    gpu.barrier
    gpu.terminator
  }
  return
}
func.func @repeats(%c: i1, %m: memref<index>, %a: index) -> (index, index, index) {
  %0 = memref.load %m[] : memref<index>
  %1 = memref.load %m[] : memref<index>
  %2 = arith.muli %0, %1 : index
  cf.assert %c, "must hold"
  cf.cond_br %c, ^one, ^two
^one:
  %3 = arith.muli %0, %0 : index
  %4 = arith.muli %a, %a : index
  memref.store %3, %m[] : memref<index>
  return %2, %3, %4 : index, index, index
^two:
  %5 = arith.muli %a, %a : index
  %6 = memref.load %m[] : memref<index>
  return %5, %6, %2 : index, index, index
}
