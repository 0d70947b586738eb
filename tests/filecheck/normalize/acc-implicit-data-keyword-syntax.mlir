// RUN: accforge-opt %s --acc-implicit-data | filecheck %s
// RUN: accforge-opt %s --syntax=attr-dict | filecheck %s --check-prefix=OLDER

fir.global @resident <{data_attr = #cuf.cuda<constant>}> : !fir.array<3xi64>

// CHECK: fir.global @resident <{data_attr = #cuf.cuda<constant>}> : !fir.array<3xi64>
// CHECK:      fir.alloca i64 <{bindc_name = "k"}> {note}
// CHECK-NEXT: fir.declare %{{.*}} uniq_name("_QFEk") fortran_attrs<target> data_attr(#cuf.cuda<device>) {note} :
// CHECK-NEXT: cuf.alloc !fir.array<3xi64> bindc_name("m") data_attr(managed) -> !fir.ref<!fir.array<3xi64>>
// CHECK:      acc.deviceptr {{.*}}name = "k"
// CHECK-NEXT: acc.copyin {{.*}}name = "m"
// CHECK-NEXT: acc.deviceptr {{.*}}name = "resident"
// CHECK-NEXT: acc.deviceptr varPtr(%arg0

// OLDER:      fir.alloca i64 {bindc_name = "k", note}
// OLDER-NEXT: {data_attr = #cuf.cuda<device>, fortran_attrs = #fir.var_attrs<target>, note, uniq_name = "_QFEk"}
func.func @cuda_data(%given: !fir.ref<i64> {cuf.data_attr = #cuf.cuda<device>}) {
  %0 = fir.alloca i64 <{bindc_name = "k"}> {note}
  %k = fir.declare %0 uniq_name("_QFEk") fortran_attrs<target> data_attr(#cuf.cuda<device>) {note} : (!fir.ref<i64>) -> !fir.ref<i64>
  %m = cuf.alloc !fir.array<3xi64> bindc_name("m") data_attr(managed) -> !fir.ref<!fir.array<3xi64>>
  %r = fir.address_of(@resident) : !fir.ref<!fir.array<3xi64>>
  acc.serial {
    fir.call @work(%k, %m, %r, %given) : (!fir.ref<i64>, !fir.ref<!fir.array<3xi64>>, !fir.ref<!fir.array<3xi64>>, !fir.ref<i64>) -> ()
    acc.yield
  }
  return
}
