// The sandbox for untrusted code: signal handlers, resource limits and a seccomp filter.
#pragma once

#include <cstddef>

namespace accforge {

// Turns crashes, forbidden system calls and timeouts into reported failures.
void install_signal_handlers();
// Removes a soft limit on memory that the parent set for itself.
void reset_memory_limit();
// Allows `memory_bytes` more than the process has mapped now, and ends it if its parent dies.
void limit_resources(std::size_t memory_bytes, unsigned cpu_seconds);
// From here on the process can only compute, manage its own memory and use the descriptors that it has.
// False if this system cannot filter system calls.
bool filter_system_calls();

}  // namespace accforge
