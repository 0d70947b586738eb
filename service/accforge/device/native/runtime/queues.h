// OpenACC's activity queues (3.3, section 2.16).
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

namespace accforge {

using Queue = std::int64_t;

// Replaces acc_async_noval with the calling thread's default queue. Fails unless `queue` is a valid async argument.
Queue resolve_queue(Queue queue);
// Sets the calling thread's default queue, on all devices.
void set_default_queue(Queue queue);

// Work may run at any time between its call and the wait for it. It runs at once, or, with `defer`, as late as
// possible, which exposes a missing wait. Callers hold `runtime_mutex`.
class Queues {
 public:
  Queues(bool defer, std::mutex &runtime_mutex) : defer_(defer), runtime_mutex_(runtime_mutex) {}

  void submit(Queue queue, std::function<void()> work);
  // Releases `runtime_mutex` while `work` runs, so that other host threads can use the runtime.
  void submit_kernel(Queue queue, std::function<void()> work);
  void wait(Queue queue, Queue waiter);
  void wait_all(Queue waiter);

 private:
  struct WorkItem {
    std::function<void()> run;
    const char *location;
  };
  struct DeferredQueue {
    std::deque<WorkItem> pending;
    std::uint64_t started_count = 0;
  };

  std::mutex &get_queue_mutex(Queue queue) { return async_mutexes_[queue % async_mutexes_.size()]; }

  bool defer_;
  std::mutex &runtime_mutex_;
  // Host threads share the queues, so the work of one async queue never overlaps. Nor do synchronous kernels.
  std::array<std::mutex, 64> async_mutexes_;
  std::mutex sync_kernel_mutex_;
  std::map<Queue, DeferredQueue> deferred_queues_;
};

}  // namespace accforge
