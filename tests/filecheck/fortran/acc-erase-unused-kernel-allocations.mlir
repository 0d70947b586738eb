// RUN: accforge-opt %s --acc-erase-unused-kernel-allocations | filecheck %s

// CHECK:      fir.allocmem i8
// CHECK-NEXT: acc.compute_region
// CHECK-NEXT:   fir.allocmem f32
// CHECK-NEXT:   fir.declare
// CHECK-NEXT:   fir.load
// CHECK-NEXT:   fir.freemem
// CHECK-NEXT:   acc.yield
func.func @work() {
  %host = fir.allocmem i8
  acc.compute_region {
    %idle = fir.allocmem f64
    %view = fir.convert %idle : (!fir.heap<f64>) -> !fir.ref<f64>
    %name = fir.declare %view {uniq_name = "idle"} : (!fir.ref<f64>) -> !fir.ref<f64>
    %read = fir.allocmem f32
    %known = fir.declare %read {uniq_name = "read"} : (!fir.heap<f32>) -> !fir.heap<f32>
    %value = fir.load %known : !fir.heap<f32>
    fir.freemem %idle : !fir.heap<f64>
    fir.freemem %read : !fir.heap<f32>
    acc.yield
  } {origin = "acc.serial"}
  return
}
