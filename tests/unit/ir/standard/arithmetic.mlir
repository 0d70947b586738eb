func.func @integers(%a: i32, %b: i32, %i: index, %v: vector<4xi32>, %m: memref<4xi32>) -> i1 {
  %minus = arith.constant -7 : i32
  %wraps = arith.constant 255 : i8
  %zero = arith.constant 0 : index
  %again = arith.constant {tag} 0 : index
  %yes = arith.constant true
  %no = arith.constant 0 : i1
  %wide = arith.constant 170141183460469231731687303715884105727 : i128
  %0 = arith.addi %a, %b overflow<nuw, nsw> : i32
  %1 = arith.muli %v, %v overflow<none> {z = 1, a = "x"} : vector<4xi32>
  %2 = arith.divsi %a, %b exact : i32
  %3 = arith.shrui %i, %i : index
  %4:2 = arith.addui_extended %a, %b : i32, i1
  %lo, %hi = arith.mulsi_extended %a, %4#0 : i32
  %5 = arith.trunci %a overflow<nsw> : i32 to i8
  %6 = arith.trunci %v : vector<4xi32> to vector<4xi1>
  %7 = arith.index_castui %a : i32 to index
  %8 = arith.index_cast %m : memref<4xi32> to memref<4xindex>
  %9 = arith.select %6, %v, %1 : vector<4xi1>, vector<4xi32>
  %10 = arith.select %yes, %v, %1 : vector<4xi32>
  %11 = arith.cmpi "ult", %a, %hi : i32
  %12 = arith.cmpi sge, %v, %v : vector<4xi32>
  %13 = math.ctpop %a : i32
  %14 = math.ipowi %a, %b : i32
  %15 = ub.poison : i32
  %16 = builtin.unrealized_conversion_cast %a, %b : i32, i32 to i64
  %17 = affine.apply affine_map<(d0, d1)[s0] -> (d0 * 4 - d1 + s0 floordiv 2 - 3)>(%i, %i)[%zero]
  return %11 : i1
}
func.func @floats(%x: f32, %y: f64, %n: i32, %v: vector<2xf32>, %z: complex<f32>) {
  %0 = arith.addf %x, %x fastmath<nnan,contract> : f32
  %1 = arith.remf %x, %x fastmath<fast> : f32
  %2 = arith.negf %v : vector<2xf32>
  %3 = arith.cmpf uno, %x, %x fastmath<contract> : f32
  %4 = arith.extf %x fastmath<contract> : f32 to f64
  %5 = arith.truncf %y downward fastmath<none> : f64 to f32
  %6 = arith.bitcast %x : f32 to i32
  %7 = arith.sitofp %n : i32 to f64
  %8 = arith.mulf %x, %x {fastmath = #arith.fastmath<afn>} : f32
  %9 = math.isnan %v : vector<2xf32>
  %s, %c = math.sincos %x : f32
  %10 = math.clampf %x to [%s, %c] fastmath<fast> : f32
  %11 = math.fpowi %x, %n : f32, i32
  %12 = math.fma %x, %s, %c : f32
  %13 = math.erfc %y : f64
  %14 = complex.create %x, %s : complex<f32>
  %15 = complex.mul %z, %14 fastmath<contract> : complex<f32>
  %16 = complex.abs %z : complex<f32>
  %17 = complex.eq %z, %15 : complex<f32>
  %18 = complex.constant [1.0 : f32, -2.5 : f32] : complex<f32>
  %19 = complex.constant [1.0, 0.1] : complex<f64>
  %20 = complex.powi %z, %n : complex<f32>, i32
  %21 = complex.bitcast %z : complex<f32> to i64
  %22 = arith.constant 0x7FC00001 : f32
  %23 = arith.constant dense<0xFF800000> : vector<2xf32>
  %24 = arith.constant 0x7FFF8000000000000000000000000001 : f128
  %25 = arith.constant 0.1 : f80
  %26 = arith.constant 1.0e-5 : f16
  %27 = arith.constant 16777216.0 : f32
  return
}
