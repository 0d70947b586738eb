// Cooperatively scheduled stacks on one system thread.
#pragma once

#include "../common/device.h"

#if defined(__x86_64__) && !defined(ACCFORGE_PORTABLE_FIBERS)
#define ACCFORGE_X86_FIBERS 1
#else
#include <ucontext.h>
#endif

namespace accforge {

class Fiber {
 public:
  // Represents the current stack.
  Fiber() = default;
  // `body` starts at the first switch to this fiber, and must never return.
  Fiber(Extent stack, void (*body)());
  Fiber(const Fiber &) = delete;

  // Call this on the fiber that is running.
  void switch_to(Fiber &next);
  const Extent &stack() const { return stack_; }

 private:
  Extent stack_;
#ifdef ACCFORGE_X86_FIBERS
  void *stack_pointer_ = nullptr;
#else
  ucontext_t context_;
#endif
};

}  // namespace accforge
