// RUN: accforge-opt %s --acc-declare-ctor-dtor-conversion=priority=7 | filecheck %s

// RUN: accforge-opt %s --acc-declare-ctor-dtor-conversion=generate-dtors=false | filecheck %s --check-prefix=NO-DTORS

// CHECK-LABEL: llvm.func internal @construct()
// CHECK:         acc.declare_enter
// CHECK-NEXT:    llvm.return
// CHECK-LABEL: llvm.func internal @destruct()
// CHECK:         acc.declare_exit
// CHECK-NEXT:    llvm.return
// CHECK:       llvm.mlir.global_ctors ctors = [@construct], priorities = [7 : i32]
// CHECK:       llvm.mlir.global_dtors dtors = [@destruct], priorities = [7 : i32]

// NO-DTORS-NOT: destruct
// NO-DTORS:     llvm.mlir.global_ctors ctors = [@construct], priorities = [102 : i32]
// NO-DTORS-NOT: destruct
memref.global @table : memref<f32> = dense<0.0> {acc.declare = #acc.declare<dataClause = acc_create>}

acc.global_ctor @construct {
  %table = memref.get_global @table : memref<f32> {acc.declare = #acc.declare<dataClause = acc_create>}
  %device = acc.create varPtr(%table : memref<f32>) -> memref<f32>
  acc.declare_enter dataOperands(%device : memref<f32>)
  acc.terminator
}

acc.global_dtor @destruct {
  %table = memref.get_global @table : memref<f32> {acc.declare = #acc.declare<dataClause = acc_create>}
  %device = acc.getdeviceptr varPtr(%table : memref<f32>) -> memref<f32> {dataClause = #acc<data_clause acc_create>}
  acc.declare_exit dataOperands(%device : memref<f32>)
  acc.terminator
}
