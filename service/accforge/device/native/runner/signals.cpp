#include <signal.h>
#include <unistd.h>

#include <cstdio>

#include "../common/report.h"
#include "confinement.h"

namespace accforge {
namespace {

const char *describe_crash(int signal_number) {
  switch (signal_number) {
    case SIGSEGV:
    case SIGBUS: return "invalid memory access: a wild pointer, a device pointer on the host, or a stack overflow";
    case SIGFPE: return "integer division by zero, or its overflow";
    case SIGABRT: return "the program damaged its heap, or freed a pointer that is not allocated";
    default: return "the program reached an illegal instruction";
  }
}

void handle_signal(int signal_number, siginfo_t *signal_info, void *) {
  // A second signal while this one is reported, perhaps from a damaged stack, ends the report.
  static volatile sig_atomic_t is_reporting = false;
  if (is_reporting) _exit(1);
  is_reporting = true;

  std::string_view location = current_location && !describe_running_thread ? current_location : "";
  if (signal_number == SIGTERM || signal_number == SIGXCPU)
    fail_at(FailureKind::limit, "the run exceeded its time limit", location);
  if (signal_number != SIGSYS) fail_at(FailureKind::runtime, describe_crash(signal_number), location);
  char message[64];
  std::snprintf(message, sizeof message, "the program made the forbidden system call %d", signal_info->si_syscall);
  fail_at(FailureKind::runtime, message, location);
}

}  // namespace

void install_signal_handlers() {
  // The handler uses an alternate stack, so that it can report a stack overflow.
  static char handler_stack[256 * 1024];
  stack_t stack{handler_stack, 0, sizeof handler_stack};
  sigaltstack(&stack, nullptr);

  struct sigaction action{};
  action.sa_sigaction = handle_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (int signal_number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS, SIGTERM, SIGXCPU})
    sigaction(signal_number, &action, nullptr);
  signal(SIGPIPE, SIG_IGN);
  sigprocmask(SIG_SETMASK, &action.sa_mask, nullptr);
}

}  // namespace accforge
