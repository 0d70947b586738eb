#include "fiber.h"

#ifdef ACCFORGE_X86_FIBERS
// Saves the callee-saved registers, and resumes on another stack.
extern "C" void accforge_switch_stack(void **save, void *resume);
asm(R"(
  .pushsection .text
  .type accforge_switch_stack, @function
accforge_switch_stack:
  .irp register, rbp, rbx, r12, r13, r14, r15
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp
  pop %\register
  .endr
  ret
  .size accforge_switch_stack, . - accforge_switch_stack
  .popsection
)");
#endif

namespace accforge {

#ifdef ACCFORGE_X86_FIBERS

Fiber::Fiber(Extent stack, void (*body)()) : stack_(stack) {
  // Stacks that all start at one offset in a page would conflict in the same cache sets.
  static unsigned fiber_count = 0;
  void **top = to_pointer<void *>(stack_.end() - fiber_count++ % 64 * 320);
  constexpr int saved_registers = 6;
  top[-1] = nullptr;  // the return address of `body`, where a backtrace ends
  top[-2] = reinterpret_cast<void *>(body);
  stack_pointer_ = top - 2 - saved_registers;
}

void Fiber::switch_to(Fiber &next) { accforge_switch_stack(&stack_pointer_, next.stack_pointer_); }

#else

Fiber::Fiber(Extent stack, void (*body)()) : stack_(stack) {
  getcontext(&context_);
  context_.uc_stack = {to_pointer(stack_.begin), 0, stack_.bytes};
  context_.uc_link = nullptr;
  makecontext(&context_, body, 0);
}

void Fiber::switch_to(Fiber &next) { swapcontext(&context_, &next.context_); }

#endif

}  // namespace accforge
