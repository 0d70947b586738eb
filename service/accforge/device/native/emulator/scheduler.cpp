#include "scheduler.h"

#include <utility>

#include "../common/pages.h"

accforge::ThreadPosition accforge_position;

namespace accforge {
namespace {

Scheduler *current_scheduler = nullptr;

// Time slices are finite even without a seed, so that a thread that spins on a flag lets its writer run.
constexpr std::uint64_t ordered_time_slice = 1 << 16;
// Short time slices expose lost updates; long ones let a thread run far ahead of the others.
constexpr std::uint64_t random_time_slices[] = {4, 24, 200};

// CUDA gives a thread at most 512 KiB of local memory. The rest is for printf and the emulator's own calls.
constexpr std::size_t stack_bytes = (512 + 64) * 1024, stack_guard_bytes = 64 * 1024;

}  // namespace

Scheduler::Scheduler(std::optional<std::uint64_t> seed)
    : stacks_(reserve_pages(max_threads * (stack_guard_bytes + stack_bytes))) {
  if (seed) random_.emplace(*seed);
}

void Scheduler::prepare(const KernelEntry &kernel, const char *parameters, Dim3 block_size,
                        std::uint64_t mean_yield_interval) {
  mean_yield_interval_ = mean_yield_interval;
  kernel_ = &kernel;
  parameters_ = parameters;
  threads_.clear();
  for (unsigned z = 0; z < block_size.z; ++z)
    for (unsigned y = 0; y < block_size.y; ++y)
      for (unsigned x = 0; x < block_size.x; ++x) threads_.push_back({unsigned(threads_.size()), {x, y, z}});
}

void Scheduler::start_block() {
  if (random_) max_time_slice_ = random_time_slices[draw_random_below(std::size(random_time_slices))];
  for (Thread &thread : threads_) make_ready(thread);
  unfinished_count_ = threads_.size();
}

Scheduler::StopReason Scheduler::run() {
  current_scheduler = this;
  switch_to_thread(launcher_, pop_ready_thread());
  return unfinished_count_ == 0 ? StopReason::finished : ready_count_ ? StopReason::yielded : StopReason::stalled;
}

// A fiber runs thread after thread until one of them waits, so a kernel with no barrier needs no switch.
void Scheduler::run_fiber() {
  for (Scheduler &self = *current_scheduler;;) {
    self.kernel_->call(self.parameters_);
    Fiber &fiber = *std::exchange(self.current_->fiber, nullptr);
    self.current_->state = Thread::State::finished;
    --self.unfinished_count_;
    self.idle_fibers_.push_back(&fiber);
    self.switch_to_thread(fiber, self.pop_ready_thread());
  }
}

void Scheduler::switch_to_thread(Fiber &running, Thread *next) {
  if (next) make_current(*next);
  Fiber &target = next ? *next->fiber : launcher_;
  if (&target != &running) running.switch_to(target);
}

void Scheduler::make_current(Thread &thread) {
  if (!thread.fiber) thread.fiber = acquire_fiber();
  current_ = &thread;
  accforge_position.thread = thread.position;
  accforge_position.lane = thread.index % warp_size;
  remaining_accesses_ = random_ ? 1 + draw_random_below(max_time_slice_) : ordered_time_slice;
}

Fiber *Scheduler::acquire_fiber() {
  if (idle_fibers_.empty()) {
    Extent stack{stacks_.begin + fibers_.size() * (stack_guard_bytes + stack_bytes) + stack_guard_bytes, stack_bytes};
    unprotect_pages(stack);
    return fibers_.emplace_back(std::make_unique<Fiber>(stack, run_fiber)).get();
  }
  Fiber *fiber = idle_fibers_.back();
  idle_fibers_.pop_back();
  return fiber;
}

Thread *Scheduler::pop_ready_thread() {
  if (ready_count_ == 0) return nullptr;
  Thread *&first = ready_queue_[ready_head_ % max_threads];
  if (random_) std::swap(first, ready_queue_[(ready_head_ + draw_random_below(ready_count_)) % max_threads]);
  ++ready_head_;
  --ready_count_;
  return first;
}

void Scheduler::make_ready(Thread &thread) {
  thread.state = Thread::State::ready;
  ready_queue_[(ready_head_ + ready_count_++) % max_threads] = &thread;
}

std::uint64_t Scheduler::suspend() {
  Thread &thread = *current_;
  switch_to_thread(*thread.fiber, pop_ready_thread());
  return thread.result;
}

void Scheduler::wake(Thread &thread, std::uint64_t result) {
  thread.result = result;
  make_ready(thread);
}

void Scheduler::preempt() {
  make_ready(*current_);
  bool yields = mean_yield_interval_ && draw_random_below(mean_yield_interval_) == 0;
  switch_to_thread(*current_->fiber, yields ? nullptr : pop_ready_thread());
}

}  // namespace accforge
