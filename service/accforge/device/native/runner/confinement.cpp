#include "confinement.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <fstream>
#include <vector>

#include "../common/pages.h"

namespace accforge {
namespace {

constexpr rlim_t host_stack_bytes = 64 << 20;

#if defined(__x86_64__)
constexpr std::uint32_t native_architecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr std::uint32_t native_architecture = AUDIT_ARCH_AARCH64;
#else
constexpr std::uint32_t native_architecture = 0;
#endif

template <class Resource> void set_limit(Resource resource, rlim_t soft, rlim_t hard) {
  rlimit limit;
  getrlimit(resource, &limit);
  limit = {std::min(soft, limit.rlim_max), std::min(hard, limit.rlim_max)};
  if (setrlimit(resource, &limit)) fail_with_errno("limit the run's resources");
}

class SystemCallFilter {
 public:
  SystemCallFilter() {
    emit_load(offsetof(seccomp_data, arch));
    emit_jump_if_equal(native_architecture, 1, 0);
    emit_return(SECCOMP_RET_KILL_PROCESS);
  }

  // Allows the call where the low half of its argument number `argument`, masked, equals `value`.
  void allow_call(long call, int argument = 0, std::uint32_t mask = 0, std::uint32_t value = 0) {
    emit_load(offsetof(seccomp_data, nr));
    emit_jump_if_equal(call, 0, 4);
    emit_load(offsetof(seccomp_data, args) + argument * sizeof(std::uint64_t));
    program_.push_back(BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask));
    emit_jump_if_equal(value, 0, 1);
    emit_return(SECCOMP_RET_ALLOW);
  }

  bool install() {
    emit_return(SECCOMP_RET_TRAP);
    sock_fprog filter{static_cast<unsigned short>(program_.size()), program_.data()};
    return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
  }

 private:
  void emit_load(std::uint32_t offset) { program_.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)); }
  void emit_jump_if_equal(std::uint32_t value, std::uint8_t true_offset, std::uint8_t false_offset) {
    program_.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, true_offset, false_offset));
  }
  void emit_return(std::uint32_t action) { program_.push_back(BPF_STMT(BPF_RET | BPF_K, action)); }

  std::vector<sock_filter> program_;
};

}  // namespace

void reset_memory_limit() {
  set_limit(RLIMIT_AS, RLIM_INFINITY, RLIM_INFINITY);
  set_limit(RLIMIT_DATA, RLIM_INFINITY, RLIM_INFINITY);
}

void limit_resources(std::size_t memory_bytes, unsigned cpu_seconds) {
  std::size_t mapped_pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> mapped_pages)) fail_with_errno("measure the process");
  rlim_t address_space = mapped_pages * get_page_size() + memory_bytes;
  set_limit(RLIMIT_AS, address_space, address_space);
  set_limit(RLIMIT_CPU, cpu_seconds, cpu_seconds + 1);
  set_limit(RLIMIT_STACK, host_stack_bytes, host_stack_bytes);
  set_limit(RLIMIT_CORE, 0, 0);
  set_limit(RLIMIT_FSIZE, 0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

bool filter_system_calls() {
  if (!native_architecture) return false;
  SystemCallFilter filter;
  for (long call : {SYS_read, SYS_write, SYS_writev, SYS_brk, SYS_munmap, SYS_mremap, SYS_exit_group, SYS_rt_sigreturn,
                    SYS_rt_sigprocmask, SYS_clock_gettime, SYS_getrandom, SYS_getpid, SYS_gettid})
    filter.allow_call(call);
  filter.allow_call(SYS_mmap, 2, PROT_EXEC, 0);
  filter.allow_call(SYS_mprotect, 2, PROT_EXEC, 0);
  filter.allow_call(SYS_madvise, 2, ~0u, MADV_DONTNEED);
  filter.allow_call(SYS_futex, 1, ~0u, FUTEX_WAKE_PRIVATE);  // the end of a one-time initialization
  filter.allow_call(SYS_tgkill, 0, ~0u, getpid());           // abort
  return filter.install();
}

}  // namespace accforge
