#include "queues.h"

#include "../common/report.h"
#include "../include/accforge_runtime.h"

namespace accforge {

namespace {

// The `openacc` module's name for the default queue, which a clause may use too.
constexpr Queue acc_async_default = -3;
constexpr Queue initial_default_queue = 0;
thread_local Queue default_queue = initial_default_queue;

}  // namespace

Queue resolve_queue(Queue queue) {
  if (queue < acc_async_default) fail(concat(queue, " is not a valid async argument"));
  return queue == ACCFORGE_ASYNC_DEFAULT || queue == acc_async_default ? default_queue : queue;
}

void set_default_queue(Queue queue) {
  default_queue = queue == acc_async_default ? initial_default_queue : resolve_queue(queue);
}

void Queues::submit(Queue queue, std::function<void()> work) {
  queue = resolve_queue(queue);
  if (queue == ACCFORGE_SYNC) return work();
  if (defer_) return deferred_queues_[queue].pending.push_back({std::move(work), current_location});
  std::lock_guard lock(get_queue_mutex(queue));
  work();
}

void Queues::submit_kernel(Queue queue, std::function<void()> work) {
  if (defer_) return submit(queue, std::move(work));
  queue = resolve_queue(queue);
  runtime_mutex_.unlock();
  {
    std::lock_guard lock(queue == ACCFORGE_SYNC ? sync_kernel_mutex_ : get_queue_mutex(queue));
    work();
  }
  runtime_mutex_.lock();
}

void Queues::wait(Queue queue, Queue waiter) {
  auto found = deferred_queues_.find(resolve_queue(queue));
  if (found == deferred_queues_.end()) return;
  DeferredQueue &deferred = found->second;
  submit(waiter, [&deferred, target_count = deferred.started_count + deferred.pending.size()] {
    while (deferred.started_count < target_count) {
      WorkItem work = std::move(deferred.pending.front());
      deferred.pending.pop_front();
      ++deferred.started_count;
      LocationScope location_scope(work.location);
      work.run();
    }
  });
}

void Queues::wait_all(Queue waiter) {
  for (auto &[queue, deferred] : deferred_queues_) wait(queue, waiter);
}

}  // namespace accforge
