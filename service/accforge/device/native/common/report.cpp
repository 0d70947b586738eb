#include "report.h"

#include <dlfcn.h>
#include <unistd.h>
#include <unwind.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "../include/accforge_checks.h"

namespace accforge {

__thread const char *current_location = nullptr;
__thread std::string (*describe_running_thread)() = nullptr;
void (*flush_program_output)() = nullptr;

namespace {

constexpr int max_frames = 24;
constexpr const char *failure_names[] = {"runtime", "limit", "unsupported", "internal"};
int report_descriptor = -1;

_Unwind_Reason_Code report_frame(_Unwind_Context *context, void *remaining_frames) {
  int interrupted = 0;
  std::uintptr_t instruction_pointer = _Unwind_GetIPInfo(context, &interrupted);
  // A return address follows its call instruction, and may belong to another source line.
  char *instruction = reinterpret_cast<char *>(interrupted ? instruction_pointer : instruction_pointer - 1);
  Dl_info image;
  if (instruction_pointer && dladdr(instruction, &image) && image.dli_fname) {
    char offset[32];
    std::snprintf(offset, sizeof offset, "%#tx", instruction - static_cast<char *>(image.dli_fbase));
    write_record({"frame", image.dli_fname, offset});
  }
  return --*static_cast<int *>(remaining_frames) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

template <class Transfer, class Byte>
bool transfer_all(Transfer transfer, int descriptor, Byte *data, std::size_t bytes) {
  while (bytes) {
    ssize_t transferred_bytes = transfer(descriptor, data, bytes);
    if (transferred_bytes < 0 && errno == EINTR) continue;
    if (transferred_bytes <= 0) return false;
    data += transferred_bytes;
    bytes -= transferred_bytes;
  }
  return true;
}

}  // namespace

bool write_all(int descriptor, const void *data, std::size_t bytes) {
  return transfer_all(::write, descriptor, static_cast<const char *>(data), bytes);
}

bool read_all(int descriptor, void *data, std::size_t bytes) {
  return transfer_all(::read, descriptor, static_cast<char *>(data), bytes);
}

void set_report_descriptor(int descriptor) { report_descriptor = descriptor; }

bool is_reporting() { return report_descriptor >= 0; }

void write_record(std::initializer_list<std::string_view> fields) {
  if (report_descriptor < 0) return;
  // A record that fits in `buffer` takes one write, so a signal handler's record cannot interleave with it.
  char buffer[2048];
  std::size_t used_bytes = 0, total_bytes = sizeof(std::uint64_t);
  for (std::string_view field : fields) total_bytes += sizeof(std::uint64_t) + field.size();
  auto append = [&](const void *data, std::size_t bytes) {
    if (total_bytes > sizeof buffer) write_all(report_descriptor, data, bytes);
    else if (bytes) std::memcpy(buffer + used_bytes, data, bytes), used_bytes += bytes;
  };
  std::uint64_t length = fields.size();
  append(&length, sizeof length);
  for (std::string_view field : fields) {
    length = field.size();
    append(&length, sizeof length);
    append(field.data(), field.size());
  }
  write_all(report_descriptor, buffer, used_bytes);
}

void fail_at(FailureKind kind, std::string_view message, std::string_view location) {
  if (report_descriptor < 0) {
    if (flush_program_output) flush_program_output();
    constexpr std::string_view no_column = ":0";
    if (location.size() > no_column.size() && location.substr(location.size() - no_column.size()) == no_column)
      location.remove_suffix(no_column.size());
    if (location.empty()) location = "accforge";
    std::fprintf(stderr, "%.*s: error: %.*s\n", int(location.size()), location.data(), int(message.size()),
                 message.data());
  } else {
    write_record({"failure", failure_names[int(kind)], message, location});
    int remaining_frames = max_frames;
    _Unwind_Backtrace(report_frame, &remaining_frames);
  }
  std::fflush(stdout);
  _exit(1);
}

void fail(const std::string &message, FailureKind kind) {
  fail_at(kind, message, current_location ? current_location : "");
}

void fail_at_line(const std::string &message, const char *file, int line, FailureKind kind) {
  fail_at(kind, describe_running_thread ? message + describe_running_thread() : message, concat(file, ':', line, ":0"));
}

void fail_with_errno(const char *action, FailureKind kind) {
  const char *reason = std::strerror(errno);
  fail(concat("cannot ", action, ": ", reason), kind);
}

}  // namespace accforge

void accforge_fail_at(const char *message, const char *file, int line) { accforge::fail_at_line(message, file, line); }

void accforge_fail_index(long long index, long long extent, const char *file, int line) {
  accforge::fail_at_line(accforge::concat("out-of-bounds access: index ", index, " in a dimension of size ", extent),
                         file, line);
}
