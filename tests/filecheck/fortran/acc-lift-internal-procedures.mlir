// RUN: accforge-opt %s --acc-lift-internal-procedures | filecheck %s

// CHECK-LABEL: func.func @host
// CHECK:       %[[X:.*]]:2 = hlfir.declare
// CHECK:       fir.call @inner(%{{.*}}) : (!fir.ref<tuple<
// CHECK:       acc.serial
// CHECK:         fir.call @_QM.lifted.Pinner(%[[X]]#0) {{.*}}: (!fir.ref<f32>) -> ()
// CHECK:       func.func private @_QM.lifted.Pinner(%{{.*}}: !fir.ref<f32>
// CHECK-NOT:   fir.coordinate_of
// CHECK:       hlfir.assign
func.func @host() {
  %storage = fir.alloca f32
  %x:2 = hlfir.declare %storage {fortran_attrs = #fir.var_attrs<internal_assoc>, uniq_name = "_QFhostEx"} : (!fir.ref<f32>) -> (!fir.ref<f32>, !fir.ref<f32>)
  %link = fir.alloca tuple<!fir.ref<f32>>
  %zero = arith.constant 0 : i32
  %slot = fir.coordinate_of %link, %zero : (!fir.ref<tuple<!fir.ref<f32>>>, i32) -> !fir.llvm_ptr<!fir.ref<f32>>
  fir.store %x#0 to %slot : !fir.llvm_ptr<!fir.ref<f32>>
  // A call in host code keeps the tuple.
  fir.call @inner(%link) : (!fir.ref<tuple<!fir.ref<f32>>>) -> ()
  acc.serial {
    fir.call @inner(%link) : (!fir.ref<tuple<!fir.ref<f32>>>) -> ()
    acc.yield
  }
  return
}

func.func private @inner(%link: !fir.ref<tuple<!fir.ref<f32>>> {fir.host_assoc}) attributes {fir.host_symbol = @host} {
  %zero = arith.constant 0 : i32
  %slot = fir.coordinate_of %link, %zero : (!fir.ref<tuple<!fir.ref<f32>>>, i32) -> !fir.llvm_ptr<!fir.ref<f32>>
  %address = fir.load %slot : !fir.llvm_ptr<!fir.ref<f32>>
  %x:2 = hlfir.declare %address {fortran_attrs = #fir.var_attrs<host_assoc>, uniq_name = "_QFhostEx"} : (!fir.ref<f32>) -> (!fir.ref<f32>, !fir.ref<f32>)
  %one = arith.constant 1.0 : f32
  hlfir.assign %one to %x#0 : f32, !fir.ref<f32>
  return
}
