#include "program_device.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "../common/report.h"

// From flang's runtime. A negative unit means all units.
extern "C" void _FortranAFlush(int unit);

namespace accforge {
namespace {

// flang flushes all units without locking them, which would corrupt the I/O of other threads. Flushing a single unit
// takes its lock, but aborts if the launch is inside a function in an I/O list.
bool has_multiple_host_threads() {
  static std::atomic<bool> has_other_thread = false;
  if (gettid() != getpid()) has_other_thread = true;
  return has_other_thread;
}

}  // namespace

ProgramDevice::ProgramDevice(const EmbeddedProgram &program) : kernels_print_(program.kernels_print) {
  for (const EmbeddedName *entry = program.names; entry->name; ++entry) symbols_[entry->name] = entry->symbol;
}

const char *ProgramDevice::find_symbol(const std::string &name) const {
  auto found = symbols_.find(name);
  return found == symbols_.end() ? nullptr : found->second;
}

double ProgramDevice::launch(const Launch &launch) {
  const char *symbol = find_symbol(launch.kernel);
  if (!symbol) fail(concat("the program has no kernel '", launch.kernel, "': link all its objects with accforge-fc"));
  Launch linked = launch;
  linked.module = module_name;
  linked.kernel = symbol;
  // Fortran and the kernels buffer standard output separately.
  if (kernels_print_ && !has_multiple_host_threads()) flush_all_output();
  run_kernel(linked);
  if (kernels_print_) std::fflush(stdout);
  return 0;
}

Extent ProgramDevice::get_global(const std::string &, const std::string &name) {
  const char *symbol = find_symbol(name);
  return symbol ? find_global(symbol) : Extent{};
}

Image load_embedded_image(EmbeddedFile file) {
  // The descriptor stays open: the loader would confuse this file with a later one that reuses its number.
  int descriptor = memfd_create("accforge-kernels", MFD_CLOEXEC);
  if (descriptor < 0 || !write_all(descriptor, file.begin, file.end - file.begin)) fail_with_errno("load the kernels");
  return Image(concat("/proc/self/fd/", descriptor));
}

void flush_all_output() {
  _FortranAFlush(-1);
  std::fflush(nullptr);
}

}  // namespace accforge
