// RUN: accforge-opt %s --acc-repair-reduction-identity | filecheck %s

// flang's real maximum.
// CHECK-LABEL: @flang_max
// CHECK-NEXT: ^bb0
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: %[[INITIAL:.*]] = arith.constant 0xFF800000 : f32
// CHECK-NEXT: memref.store %[[INITIAL]]
acc.reduction.recipe @flang_max : memref<f32> reduction_operator <max> init {
^bb0(%original: memref<f32>):
  %private = memref.alloca() : memref<f32>
  %initial = arith.constant -1.401300e-45 : f32
  memref.store %initial, %private[] : memref<f32>
  acc.yield %private : memref<f32>
} combiner {
^bb0(%original: memref<f32>, %private: memref<f32>):
  %left = memref.load %original[] : memref<f32>
  %right = memref.load %private[] : memref<f32>
  %test = arith.cmpf ogt, %left, %right : f32
  %result = arith.select %test, %left, %right : f32
  memref.store %result, %original[] : memref<f32>
  acc.yield %original : memref<f32>
}

// Where infinities are poison, the largest finite number is the identity.
// CHECK-LABEL: @finite_min
// CHECK-NEXT: ^bb0
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: %[[INITIAL:.*]] = arith.constant 3.40282347E+38 : f32
// CHECK-NEXT: memref.store %[[INITIAL]]
acc.reduction.recipe @finite_min : memref<f32> reduction_operator <min> init {
^bb0(%original: memref<f32>):
  %private = memref.alloca() : memref<f32>
  %initial = arith.constant 1.0 : f32
  memref.store %initial, %private[] : memref<f32>
  acc.yield %private : memref<f32>
} combiner {
^bb0(%original: memref<f32>, %private: memref<f32>):
  %left = memref.load %original[] : memref<f32>
  %right = memref.load %private[] : memref<f32>
  %test = arith.cmpf olt, %left, %right fastmath<ninf> : f32
  %result = arith.select %test, %left, %right : f32
  memref.store %result, %original[] : memref<f32>
  acc.yield %original : memref<f32>
}

// Only -0.0 leaves both zeros unchanged.
// CHECK-LABEL: @sum
// CHECK-NEXT: ^bb0
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: %[[INITIAL:.*]] = arith.constant -0.000000e+00 : f64
// CHECK-NEXT: memref.store %[[INITIAL]]
acc.reduction.recipe @sum : memref<f64> reduction_operator <add> init {
^bb0(%original: memref<f64>):
  %private = memref.alloca() : memref<f64>
  %initial = arith.constant 0.0 : f64
  memref.store %initial, %private[] : memref<f64>
  acc.yield %private : memref<f64>
} combiner {
^bb0(%original: memref<f64>, %private: memref<f64>):
  %left = memref.load %original[] : memref<f64>
  %right = memref.load %private[] : memref<f64>
  %result = arith.addf %left, %right : f64
  memref.store %result, %original[] : memref<f64>
  acc.yield %original : memref<f64>
}

// The combiner decides the signedness.
// CHECK-LABEL: @signed_max
// CHECK-NEXT: ^bb0
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: %[[INITIAL:.*]] = arith.constant -128 : i8
// CHECK-NEXT: memref.store %[[INITIAL]]
acc.reduction.recipe @signed_max : memref<i8> reduction_operator <max> init {
^bb0(%original: memref<i8>):
  %private = memref.alloca() : memref<i8>
  %initial = arith.constant 0 : i8
  memref.store %initial, %private[] : memref<i8>
  acc.yield %private : memref<i8>
} combiner {
^bb0(%original: memref<i8>, %private: memref<i8>):
  %left = memref.load %original[] : memref<i8>
  %right = memref.load %private[] : memref<i8>
  %result = arith.maxsi %left, %right : i8
  memref.store %result, %original[] : memref<i8>
  acc.yield %original : memref<i8>
}

// Zero is right for an unsigned maximum.
// CHECK-LABEL: @unsigned_max
// CHECK-NEXT: ^bb0
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: %[[INITIAL:.*]] = arith.constant 0 : i8
// CHECK-NEXT: memref.store %[[INITIAL]]
acc.reduction.recipe @unsigned_max : memref<i8> reduction_operator <max> init {
^bb0(%original: memref<i8>):
  %private = memref.alloca() : memref<i8>
  %initial = arith.constant 0 : i8
  memref.store %initial, %private[] : memref<i8>
  acc.yield %private : memref<i8>
} combiner {
^bb0(%original: memref<i8>, %private: memref<i8>):
  %left = memref.load %original[] : memref<i8>
  %right = memref.load %private[] : memref<i8>
  %result = arith.maxui %left, %right : i8
  memref.store %result, %original[] : memref<i8>
  acc.yield %original : memref<i8>
}

// Zero is right for a maximum of absolute values.
// CHECK-LABEL: @absolute_max
// CHECK-NEXT: ^bb0
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: %[[INITIAL:.*]] = arith.constant 0.000000e+00 : f32
// CHECK-NEXT: memref.store %[[INITIAL]]
acc.reduction.recipe @absolute_max : memref<f32> reduction_operator <max> init {
^bb0(%original: memref<f32>):
  %private = memref.alloca() : memref<f32>
  %initial = arith.constant 0.0 : f32
  memref.store %initial, %private[] : memref<f32>
  acc.yield %private : memref<f32>
} combiner {
^bb0(%original: memref<f32>, %private: memref<f32>):
  %left = memref.load %original[] : memref<f32>
  %right = memref.load %private[] : memref<f32>
  %magnitude = math.absf %right : f32
  %result = arith.maximumf %left, %magnitude : f32
  memref.store %result, %original[] : memref<f32>
  acc.yield %original : memref<f32>
}

// NaN is right for an operator that ignores it.
// CHECK-LABEL: @number_max
// CHECK-NEXT: ^bb0
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: %[[INITIAL:.*]] = arith.constant 0x7FC00000 : f32
// CHECK-NEXT: memref.store %[[INITIAL]]
acc.reduction.recipe @number_max : memref<f32> reduction_operator <max> init {
^bb0(%original: memref<f32>):
  %private = memref.alloca() : memref<f32>
  %initial = arith.constant 0x7FC00000 : f32
  memref.store %initial, %private[] : memref<f32>
  acc.yield %private : memref<f32>
} combiner {
^bb0(%original: memref<f32>, %private: memref<f32>):
  %left = memref.load %original[] : memref<f32>
  %right = memref.load %private[] : memref<f32>
  %result = arith.maxnumf %left, %right : f32
  memref.store %result, %original[] : memref<f32>
  acc.yield %original : memref<f32>
}

// The original's value is right for a maximum.
// CHECK-LABEL: @from_original
// CHECK-NEXT: ^bb0
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: %[[INITIAL:.*]] = memref.load
// CHECK-NEXT: memref.store %[[INITIAL]]
acc.reduction.recipe @from_original : memref<f32> reduction_operator <max> init {
^bb0(%original: memref<f32>):
  %private = memref.alloca() : memref<f32>
  %initial = memref.load %original[] : memref<f32>
  memref.store %initial, %private[] : memref<f32>
  acc.yield %private : memref<f32>
} combiner {
^bb0(%original: memref<f32>, %private: memref<f32>):
  %left = memref.load %original[] : memref<f32>
  %right = memref.load %private[] : memref<f32>
  %result = arith.maximumf %left, %right : f32
  memref.store %result, %original[] : memref<f32>
  acc.yield %original : memref<f32>
}
