#include "buffers.h"

#include <chrono>
#include <vector>

#include "../common/pages.h"
#include "../runtime/program_memory.h"
#include "../runtime/runtime.h"

namespace accforge {
namespace {

constexpr std::size_t input_alignment = 16;
std::vector<Extent> inputs;

void read_input(void *data, std::size_t bytes) {
  if (!read_all(STDIN_FILENO, data, bytes)) fail("the run's inputs are cut short", FailureKind::internal);
}

std::uint64_t read_length() {
  std::uint64_t length;
  read_input(&length, sizeof length);
  return length;
}

// The buffer ends at a guard page, so that an overrun in host code faults.
Extent allocate_guarded_buffer(std::size_t bytes) {
  Extent pages = reserve_pages(bytes + 2 * get_page_size());
  std::size_t padded = round_up(bytes, input_alignment);
  Extent buffer{pages.end() - get_page_size() - padded, bytes};
  unprotect_pages(buffer);
  return buffer;
}

const Extent &get_input(int index) {
  if (index < 0 || std::size_t(index) >= inputs.size())
    fail(concat("the run has no input ", index), FailureKind::internal);
  return inputs[index];
}

}  // namespace

void read_inputs() {
  inputs.resize(read_length());
  for (Extent &input : inputs) {
    input = allocate_guarded_buffer(read_length());
    read_input(to_pointer(input.begin), input.bytes);
  }
}

}  // namespace accforge

extern "C" {

void *accforge_input(int index) { return accforge::to_pointer(accforge::get_input(index).begin); }

long long accforge_input_bytes(int index) { return accforge::get_input(index).bytes; }

void accforge_output(const void *data, long long bytes) {
  accforge::finish_runtime(get_current_runtime());
  // A bad pointer must fault here, where it is reported. In a system call it would leave a partial record.
  auto *first = static_cast<const volatile char *>(data);
  for (long long offset = bytes - 1; offset >= 0; offset -= accforge::get_page_size()) (void)first[offset];
  if (bytes > 0) (void)*first;
  accforge::write_record({"output", {static_cast<const char *>(data), std::size_t(std::max(bytes, 0LL))}});
}

double accforge_seconds() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void *accforge_host_allocate(long long bytes, const char *location) {
  accforge::LocationScope location_scope(location);
  return accforge::allocate_on_host(bytes);
}
}
