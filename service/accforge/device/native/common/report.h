// Records of a program's failure, launches, copies and outputs.
#pragma once

#include <initializer_list>
#include <sstream>
#include <string>
#include <string_view>

namespace accforge {

enum class FailureKind { runtime, limit, unsupported, internal };

// Sends records to this descriptor; device/execution/records.py reads them. Without one, failures go to standard error.
void set_report_descriptor(int descriptor);
bool is_reporting();
void write_record(std::initializer_list<std::string_view> fields);

// The "file:line:column" of the calling thread's runtime call in progress, or null.
extern __thread const char *current_location;
// Returns an error message suffix with the current kernel and thread. Null outside the emulator.
extern __thread std::string (*describe_running_thread)();

// Flushes the language runtime's output buffers before a failure is printed to standard error. May be null.
extern void (*flush_program_output)();

// These report the failure with the call stack and end the process. Only `fail_at` is safe in a signal handler.
[[noreturn]] void fail_at(FailureKind kind, std::string_view message, std::string_view location);
[[noreturn]] void fail(const std::string &message, FailureKind kind = FailureKind::runtime);
[[noreturn]] void fail_at_line(const std::string &message, const char *file, int line,
                               FailureKind kind = FailureKind::runtime);
// For a failed system call: appends the description of errno.
[[noreturn]] void fail_with_errno(const char *action, FailureKind kind = FailureKind::internal);

// Sets `current_location` for a scope.
class LocationScope {
 public:
  explicit LocationScope(const char *location) : previous_location_(current_location) { current_location = location; }
  ~LocationScope() { current_location = previous_location_; }

 private:
  const char *previous_location_;
};

template <class... Parts> std::string concat(const Parts &...parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

// These retry after a short transfer, and return false at an error or at the end of the input.
bool write_all(int descriptor, const void *data, std::size_t bytes);
bool read_all(int descriptor, void *data, std::size_t bytes);

}  // namespace accforge
