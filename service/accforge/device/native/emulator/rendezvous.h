// Barriers, shuffles and votes: the synchronization points of a block's threads.
#pragma once

#include "scheduler.h"

namespace accforge {

class BlockSynchronizer {
 public:
  explicit BlockSynchronizer(Scheduler &scheduler) : scheduler_(scheduler) {}

  // Runs the block until it finishes (true) or yields (false). Fails on a deadlock.
  bool run();

  // The running thread calls these.
  int wait_at_block_barrier(int site_id, bool predicate, const char *file, int line);
  void wait_at_named_barrier(unsigned id, unsigned threads, const char *file, int line);
  std::uint64_t exchange_in_warp(WarpOperation operation, unsigned mask, std::uint64_t value, unsigned source,
                                 const char *file, int line);
  unsigned get_active_lanes(int site_id);

 private:
  static constexpr unsigned max_warps = 32, named_barrier_count = 16;

  Thread &arrive(Thread::State state, int site_id, const char *file, int line);
  std::uint64_t wait();
  unsigned get_existing_lanes(unsigned warp);
  Thread &get_lane_thread(unsigned warp, unsigned lane) { return scheduler_.threads()[warp * warp_size + lane]; }
  template <class Predicate> unsigned filter_lanes(unsigned warp, unsigned candidate_lanes, Predicate predicate);
  void finish_warp_operation(unsigned warp, unsigned lanes, WarpOperation operation);
  bool release_active_masks();
  void wake_divergent_thread();
  [[noreturn]] void fail_divergent(const Thread &waiter);

  Scheduler &scheduler_;
  unsigned arrived_count_ = 0, true_predicate_count_ = 0;
  int barrier_site_id_ = 0;
  std::array<unsigned, max_warps> in_warp_operation_{};
  struct NamedBarrier {
    std::array<unsigned, max_warps> lanes{};
    unsigned arrived_warps = 0;
  };
  std::array<NamedBarrier, named_barrier_count> named_barriers_;
  std::optional<Thread> divergent_thread_;
};

}  // namespace accforge
