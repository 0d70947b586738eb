// The host threads that hold device addresses for a launch, from its first address lookup until its kernel ends.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace accforge {

// Callers hold `runtime_mutex`. A wait releases it, so the present table may change meanwhile.
class LaunchTracker {
 public:
  explicit LaunchTracker(std::mutex &runtime_mutex) : runtime_mutex_(runtime_mutex) {}

  bool is_launching() const { return std::count(threads_.begin(), threads_.end(), std::this_thread::get_id()); }
  bool is_other_thread_launching() const { return threads_.size() > is_launching(); }

  void begin_launch() {
    wait_until([this] { return waiter_count_ == 0; });
    threads_.push_back(std::this_thread::get_id());
  }

  void end_launch() {
    threads_.erase(std::remove(threads_.begin(), threads_.end(), std::this_thread::get_id()), threads_.end());
    changed_.notify_all();
  }

  // Device copies may move only after this. Returns whether it waited, in which case the caller repeats its lookups.
  bool wait_for_other_launches() {
    if (!is_other_thread_launching()) return false;
    ++waiter_count_;
    wait_until([this] { return !is_other_thread_launching(); });
    --waiter_count_;
    changed_.notify_all();
    return true;
  }

 private:
  template <class Predicate> void wait_until(Predicate predicate) {
    std::unique_lock lock(runtime_mutex_, std::adopt_lock);
    changed_.wait(lock, predicate);
    lock.release();
  }

  std::mutex &runtime_mutex_;
  std::condition_variable changed_;
  std::vector<std::thread::id> threads_;
  int waiter_count_ = 0;
};

}  // namespace accforge
