// Runs the threads of one block, each until it ends, waits or is preempted.
#pragma once

#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "../include/accforge_emulator.h"
#include "fiber.h"

namespace accforge {

struct Thread {
  enum class State { ready, finished, at_barrier, at_named_barrier, in_warp_operation, at_active_mask };

  unsigned index;
  Dim3 position;
  State state = State::ready;
  Fiber *fiber = nullptr;

  // The operation that the thread is blocked on, and its source location.
  int site_id = 0;
  const char *file = "";
  int line = 0;
  WarpOperation operation = WarpOperation::synchronize;
  unsigned mask = 0, source = 0;
  std::uint64_t operand = 0, result = 0;
};

class Scheduler {
 public:
  // With a seed, threads start in a random order and are preempted at random memory accesses.
  explicit Scheduler(std::optional<std::uint64_t> seed);

  // The block yields to another at one preemption in `mean_yield_interval`, or never if that is 0.
  void prepare(const KernelEntry &kernel, const char *parameters, Dim3 block_size, std::uint64_t mean_yield_interval);
  void start_block();
  enum class StopReason { finished, stalled, yielded };
  StopReason run();

  std::vector<Thread> &threads() { return threads_; }
  Thread &current() { return *current_; }

  // The running thread stops until it has been woken, and gets the `result` it was woken with.
  std::uint64_t suspend();
  void wake(Thread &thread, std::uint64_t result);
  void maybe_preempt() {
    if (--remaining_accesses_ == 0) preempt();
  }

  bool is_random() const { return random_.has_value(); }
  std::uint64_t draw_random_below(std::uint64_t limit) { return (*random_)() % limit; }
  bool is_on_any_stack(Address address) const { return stacks_.contains(address, 1); }

 private:
  static void run_fiber();
  Thread *pop_ready_thread();
  void make_ready(Thread &thread);
  void make_current(Thread &thread);
  Fiber *acquire_fiber();
  void switch_to_thread(Fiber &running, Thread *next);
  void preempt();

  static constexpr unsigned max_threads = 1024;

  std::optional<std::mt19937_64> random_;
  const KernelEntry *kernel_ = nullptr;
  const char *parameters_ = nullptr;
  std::vector<Thread> threads_;
  Thread *current_ = nullptr;
  std::size_t unfinished_count_ = 0;
  std::uint64_t max_time_slice_ = 0, remaining_accesses_ = 0, mean_yield_interval_ = 0;

  std::array<Thread *, max_threads> ready_queue_;  // a ring buffer
  std::size_t ready_head_ = 0, ready_count_ = 0;

  Extent stacks_;
  Fiber launcher_;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  std::vector<Fiber *> idle_fibers_;
};

}  // namespace accforge
