#include "rendezvous.h"

#include <algorithm>
#include <utility>

#include "../common/report.h"
#include "memory.h"

namespace accforge {
namespace {

using State = Thread::State;

template <class Visit> void for_each_bit(unsigned bits, Visit visit) {
  for (; bits; bits &= bits - 1) visit(unsigned(__builtin_ctz(bits)));
}

std::string describe_thread_state(const Thread &thread) {
  std::string description =
      concat("thread (", thread.position.x, ", ", thread.position.y, ", ", thread.position.z, ")");
  if (thread.state == State::finished) return description + " has left the kernel";
  return concat(description, " waits elsewhere, at line ", thread.line);
}

bool is_in_same_warp_operation(const Thread &thread, const Thread &other) {
  return other.state == State::in_warp_operation && other.operation == thread.operation && other.mask == thread.mask;
}

}  // namespace

bool BlockSynchronizer::run() {
  Scheduler::StopReason stop_reason;
  while ((stop_reason = scheduler_.run()) == Scheduler::StopReason::stalled)
    if (!release_active_masks()) wake_divergent_thread();
  return stop_reason == Scheduler::StopReason::finished;
}

Thread &BlockSynchronizer::arrive(State state, int site_id, const char *file, int line) {
  Thread &thread = scheduler_.current();
  thread.state = state;
  thread.site_id = site_id;
  thread.file = file;
  thread.line = line;
  return thread;
}

std::uint64_t BlockSynchronizer::wait() {
  std::uint64_t result = scheduler_.suspend();
  if (divergent_thread_) fail_divergent(*divergent_thread_);
  return result;
}

unsigned BlockSynchronizer::get_existing_lanes(unsigned warp) {
  std::size_t count = scheduler_.threads().size() - warp * warp_size;
  return count >= warp_size ? ~0u : (1u << count) - 1;
}

template <class Predicate>
unsigned BlockSynchronizer::filter_lanes(unsigned warp, unsigned candidate_lanes, Predicate predicate) {
  unsigned lanes = 0;
  for_each_bit(candidate_lanes,
               [&](unsigned lane) { lanes |= unsigned(predicate(get_lane_thread(warp, lane))) << lane; });
  return lanes;
}

int BlockSynchronizer::wait_at_block_barrier(int site_id, bool predicate, const char *file, int line) {
  arrive(State::at_barrier, site_id, file, line);
  if (arrived_count_ == 0) barrier_site_id_ = site_id;
  // A thread at another barrier is not counted, so the block stalls and is reported.
  arrived_count_ += site_id == barrier_site_id_;
  true_predicate_count_ += predicate;
  if (arrived_count_ == scheduler_.threads().size()) {
    for (Thread &thread : scheduler_.threads()) scheduler_.wake(thread, true_predicate_count_);
    arrived_count_ = true_predicate_count_ = 0;
  }
  return int(wait());
}

// As on a GPU, this barrier counts whole warps, and a partial warp counts as 32 threads.
void BlockSynchronizer::wait_at_named_barrier(unsigned id, unsigned threads, const char *file, int line) {
  if (id >= named_barrier_count) fail_at_line(concat("barrier ", id, " does not exist: a block has 16"), file, line);
  if (threads == 0 || threads % warp_size)
    fail_at_line(concat("a barrier for ", threads, " threads: the count must be a multiple of 32"), file, line);
  Thread &thread = arrive(State::at_named_barrier, int(id), file, line);
  NamedBarrier &barrier = named_barriers_[id];
  unsigned warp_index = thread.index / warp_size;
  barrier.lanes[warp_index] |= 1u << thread.index % warp_size;
  if (barrier.lanes[warp_index] == get_existing_lanes(warp_index)) barrier.arrived_warps |= 1u << warp_index;
  if (__builtin_popcount(barrier.arrived_warps) * warp_size >= threads)
    for_each_bit(std::exchange(barrier.arrived_warps, 0), [&](unsigned warp) {
      for_each_bit(std::exchange(barrier.lanes[warp], 0),
                   [&](unsigned lane) { scheduler_.wake(get_lane_thread(warp, lane), 0); });
    });
  wait();
}

std::uint64_t BlockSynchronizer::exchange_in_warp(WarpOperation operation, unsigned mask, std::uint64_t value,
                                                  unsigned source, const char *file, int line) {
  Thread &thread = arrive(State::in_warp_operation, 0, file, line);
  unsigned warp = thread.index / warp_size, lane_bit = 1u << thread.index % warp_size;
  if (!(mask & lane_bit))
    fail_at_line(concat("divergent shuffle: the mask 0x", std::hex, mask, " leaves out the lane that uses it"), file,
                 line);
  thread.operation = operation;
  thread.mask = mask;
  thread.operand = value;
  thread.source = source;

  in_warp_operation_[warp] |= lane_bit;
  unsigned lanes = mask & get_existing_lanes(warp);
  auto has_arrived = [&](const Thread &other) { return is_in_same_warp_operation(thread, other); };
  if ((in_warp_operation_[warp] & lanes) == lanes && filter_lanes(warp, lanes, has_arrived) == lanes)
    finish_warp_operation(warp, lanes, operation);
  return wait();
}

void BlockSynchronizer::finish_warp_operation(unsigned warp, unsigned lanes, WarpOperation operation) {
  in_warp_operation_[warp] &= ~lanes;
  unsigned votes = filter_lanes(warp, lanes, [](const Thread &thread) { return thread.operand != 0; });
  for_each_bit(lanes, [&](unsigned lane) {
    Thread &thread = get_lane_thread(warp, lane);
    if (operation != WarpOperation::shuffle) return scheduler_.wake(thread, votes);
    scheduler_.wake(thread, lanes >> thread.source & 1 ? get_lane_thread(warp, thread.source).operand : poison_bits);
  });
}

// The active lanes are those that have reached the same call when no thread is runnable.
unsigned BlockSynchronizer::get_active_lanes(int site_id) {
  arrive(State::at_active_mask, site_id, "", 0);
  return unsigned(wait());
}

bool BlockSynchronizer::release_active_masks() {
  bool released = false;
  for (Thread &thread : scheduler_.threads()) {
    if (thread.state != State::at_active_mask) continue;
    unsigned warp = thread.index / warp_size;
    unsigned lanes = filter_lanes(warp, get_existing_lanes(warp), [&](const Thread &other) {
      return other.state == State::at_active_mask && other.site_id == thread.site_id;
    });
    for_each_bit(lanes, [&](unsigned lane) { scheduler_.wake(get_lane_thread(warp, lane), lanes); });
    released = true;
  }
  return released;
}

// The failure is raised on the thread's own stack, so that the report shows its callers. A stalled shuffle also
// stalls the next barrier, so it is the likelier cause.
void BlockSynchronizer::wake_divergent_thread() {
  for (State state : {State::in_warp_operation, State::at_named_barrier, State::at_barrier})
    for (Thread &thread : scheduler_.threads())
      if (thread.state == state) {
        divergent_thread_ = thread;
        return scheduler_.wake(thread, 0);
      }
}

void BlockSynchronizer::fail_divergent(const Thread &waiter) {
  bool in_warp = waiter.state == State::in_warp_operation;
  const char *operation_name = !in_warp                                         ? "barrier"
                               : waiter.operation == WarpOperation::synchronize ? "warp barrier"
                                                                                : "shuffle";
  auto is_missing = [&](const Thread &other) {
    if (other.index == waiter.index) return false;
    if (!in_warp) return other.state != waiter.state || other.site_id != waiter.site_id;
    bool is_in_mask = other.index / warp_size == waiter.index / warp_size && waiter.mask >> other.index % warp_size & 1;
    return is_in_mask && !is_in_same_warp_operation(waiter, other);
  };
  auto &threads = scheduler_.threads();
  auto missing = std::find_if(threads.begin(), threads.end(), is_missing);
  std::string reason = missing == threads.end() ? "the block has too few threads" : describe_thread_state(*missing);
  fail_at_line(concat("divergent ", operation_name, ": ", reason), waiter.file, waiter.line);
}

}  // namespace accforge
