// Host code as the compile step would generate it. Its argument names the function to run.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <atomic>
#include <thread>
#include <vector>

#include "include/accforge_runtime.h"

enum { IN = ACCFORGE_TO_DEVICE, OUT = ACCFORGE_TO_HOST, SYNC = ACCFORGE_SYNC, HOST = 2, NVIDIA = 4, CURRENT = 5 };
enum { DEFAULT_QUEUE = ACCFORGE_ASYNC_DEFAULT };
int scale = 3, unused = 1, a[64];

const char *fortran_buffer = "";

extern "C" void _FortranAFlush(int) { fputs(fortran_buffer, stdout); }

extern "C" void start() {
  accforge_link_global(&scale, 4, "", "module.scale", "scale", "m.f90:2:1");
  for (int unit = 0; unit < 2; ++unit) {
    accforge_declare_global(IN, &scale, 4, "", "module.scale", "scale", "m.f90:2:1");
    accforge_declare_global(IN, &unused, 4, "", "unused", "unused", "m.f90:3:1");
  }
}

void launch_kernel(const char *kernel, int threads = 1, int shared_bytes = 0) {
  accforge_launch("any", kernel, 1, 1, 1, threads, 1, 1, shared_bytes, 7, "p.f90:11:9");
}

void enter_array() { accforge_argument_pointer(accforge_data_enter(IN, a, sizeof a, SYNC, "a", "p.f90:10:9")); }

void compute() {
  for (int index = 0; index < 64; ++index) a[index] = index;
  enter_array();
  scale = 5;  // only a device that shares memory sees this
  launch_kernel("reverse", 64, 61000);
  accforge_wait(7, SYNC, nullptr);
  printf("%d", a[0]);
  accforge_data_exit(OUT, a, sizeof a, SYNC, "a", "p.f90:12:9");
  printf(" %d %d\n", a[0], a[62]);
}

void print_device_state() {
  printf("%d:%d:%d:%d ", accforge_get_device_type(), accforge_get_device_number(CURRENT),
         accforge_is_present(a, sizeof a), accforge_is_present(&unused, 4));
}

void switch_devices() {
  accforge_data_enter(IN, a, sizeof a, SYNC, "a", nullptr);
  print_device_state();
  accforge_set_device(HOST, -1, nullptr), print_device_state();
  accforge_set_device(NVIDIA, accforge_device_count(NVIDIA) - 1, nullptr), print_device_state();
  accforge_set_device(NVIDIA, 0, nullptr), print_device_state();
  accforge_shutdown(nullptr), print_device_state();
  long long initial_free_bytes = accforge_device_property(NVIDIA, 0, 2, nullptr);
  accforge_allocate(1 << 20, "b", nullptr);
  printf("%lld %s\n", initial_free_bytes - accforge_device_property(NVIDIA, 0, 2, nullptr),
         accforge_device_text(NVIDIA, 0, 6, nullptr));
  accforge_set_device(NVIDIA, accforge_device_count(NVIDIA) - 1, nullptr);
  compute();
}

void never_wait() { enter_array(), launch_kernel("reverse", 64, 61000), fputs("end\n", stderr); }
void overrun() { fortran_buffer = "before\n", enter_array(), launch_kernel("overrun"); }
void divide() { enter_array(), launch_kernel("divide"); }
void absent() { accforge_update(OUT, a, sizeof a, SYNC, "a", "p.f90:20:9"); }
void too_large() { accforge_allocate(1LL << 60, "b", "p.f90:21:9"); }

void own_signal() {
  signal(SIGSEGV, [](int) { exit(42); });
  atexit(compute);
  compute();
  raise(SIGSEGV);
}

// Another thread has another stream, so it reads what has arrived on the device.
void print_device_value(int *device) {
  int value = 0;
  std::thread([&] { accforge_memcpy(&value, device, sizeof value, SYNC, nullptr); }).join();
  printf("%d ", value);
}

void copy_in_each_way() {
  a[0] = 1;
  int *device = (int *)accforge_data_enter(IN, a, sizeof a, SYNC, "a", nullptr);
  print_device_value(device);
  a[0] = 2, accforge_update(IN, a, sizeof a, SYNC, "a", nullptr), print_device_value(device);
  a[0] = 3, accforge_update(IN, a, sizeof a, 1, "a", nullptr), accforge_wait(1, SYNC, nullptr);
  print_device_value(device);
  a[0] = 4, accforge_dimension(0, 32, 8), accforge_update(IN, a, 4, SYNC, "a", nullptr), print_device_value(device);
  a[0] = 5, accforge_memcpy(device, a, 4, SYNC, nullptr), print_device_value(device);
  accforge_memset(device + 1, 6, 4, 1, SYNC, nullptr), print_device_value(device + 1);
  accforge_memcpy(device, device + 1, 4, SYNC, nullptr), print_device_value(device);
  int *pointer = a;
  int *device_pointer = (int *)accforge_data_enter(IN, &pointer, sizeof pointer, SYNC, "pointer", nullptr);
  accforge_attach(&pointer, sizeof pointer, SYNC, "pointer", nullptr);
  std::thread([&] { accforge_memcpy(&pointer, device_pointer, sizeof pointer, SYNC, nullptr); }).join();
  printf("%s\n", pointer == device ? "attached" : "not attached");
}

// Threads share `a` and the devices, and each has its own array, device number and default queue.
void compute_in_threads() {
  std::atomic<int> error_count = 0;
  auto run_thread = [&](int thread_index) {
    int device_number = thread_index % accforge_device_count(CURRENT), values[64];
    accforge_set_device_number(device_number, nullptr);
    accforge_set_default_async(thread_index < 3 ? SYNC : thread_index, nullptr);
    for (int step = 0; step < 20; ++step) {
      for (int index = 0; index < 64; ++index) values[index] = thread_index + step + index;
      accforge_data_enter(IN, a, sizeof a, SYNC, "a", nullptr);
      accforge_dimension(0, 64, 4);
      accforge_argument_pointer(accforge_data_enter(IN, values, 4, DEFAULT_QUEUE, "values", nullptr));
      accforge_private_copy(&step, 4, DEFAULT_QUEUE, "step", nullptr);
      accforge_launch("any", "reverse", 1, 1, 1, 64, 1, 1, 61000, DEFAULT_QUEUE, nullptr);
      accforge_data_exit(OUT, values, sizeof values, DEFAULT_QUEUE, "values", nullptr);
      accforge_wait(DEFAULT_QUEUE, SYNC, nullptr);
      accforge_data_exit(0, a, sizeof a, SYNC, "a", nullptr);
      error_count += values[0] != (thread_index + step + 63) * 3 || !accforge_device_text(CURRENT, 0, 4, nullptr);
      error_count += accforge_get_device_number(CURRENT) != device_number;
    }
  };
  std::vector<std::thread> threads;
  for (int thread_index = 0; thread_index < 6; ++thread_index) threads.emplace_back(run_thread, thread_index);
  for (std::thread &thread : threads) thread.join();
  printf("%d errors, default queue %lld\n", error_count.load(), accforge_get_default_async());
}

// The test driver completes neither kernel until both have been launched.
void overlap_kernels() {
  auto run_thread = [](int queue) {
    accforge_data_enter(IN, a, sizeof a, SYNC, "a", nullptr);
    accforge_launch("any", "rendezvous", 1, 1, 1, 1, 1, 1, 0, queue, nullptr);
  };
  std::thread other_thread(run_thread, 1);
  run_thread(SYNC);
  other_thread.join();
  puts("completed");
}

int main(int, char **arguments) {
#define RUN_IF_SELECTED(name) if (!strcmp(arguments[1], #name)) name()
  RUN_IF_SELECTED(compute); RUN_IF_SELECTED(switch_devices); RUN_IF_SELECTED(never_wait); RUN_IF_SELECTED(own_signal);
  RUN_IF_SELECTED(copy_in_each_way); RUN_IF_SELECTED(compute_in_threads); RUN_IF_SELECTED(overlap_kernels);
  RUN_IF_SELECTED(overrun); RUN_IF_SELECTED(divide); RUN_IF_SELECTED(absent); RUN_IF_SELECTED(too_large);
}
