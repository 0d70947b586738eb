#include "call.h"

#include <cstdint>
#include <cstring>
#include <utility>

#include "../include/accforge_runtime.h"

namespace accforge::library {
namespace {

thread_local CallSite next_call_site = {};

template <class Integer> long long read_as(const char *address) {
  Integer value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

bool is_contiguous(Argument data) {
  std::ptrdiff_t stride = data->element_bytes;
  for (int axis = 0; axis < data->rank; ++axis) {
    const auto &dimension = data->dimensions[axis];
    if (dimension.extent > 1 && dimension.byte_stride != stride) return false;
    stride *= dimension.extent;
  }
  return true;
}

}  // namespace

LibraryCall::LibraryCall(const char *symbol)
    : site(std::exchange(next_call_site, {})),
      routine(symbol + std::strlen("accforge_")),
      location_scope_(location()) {}

long long LibraryCall::read_integer(Argument scalar, const char *argument) const {
  if (scalar->rank != 0) fail_call("'", argument, "' must be a scalar");
  switch (scalar->element_bytes) {
    case 1: return read_as<std::int8_t>(scalar->base);
    case 2: return read_as<std::int16_t>(scalar->base);
    case 4: return read_as<std::int32_t>(scalar->base);
    case 8: return read_as<std::int64_t>(scalar->base);
    default: return read_as<__int128>(scalar->base);
  }
}

long long LibraryCall::read_byte_count(Argument scalar) const {
  long long count = read_integer(scalar, "bytes");
  if (count < 0) fail_call("the length ", count, " is negative");
  return count;
}

long long LibraryCall::read_queue(Argument scalar) const {
  if (!scalar) return ACCFORGE_SYNC;
  long long number = read_integer(scalar, "async_arg");
  if (number < async_default) fail_call(number, " is not a valid async argument");
  return number;
}

long long LibraryCall::declare_section(Argument data, Argument length) const {
  if (length) {
    long long count = read_byte_count(length);
    get_contiguous_base(data, count);
    return count;
  }
  // An array that is not allocated has no shape, and maps nothing.
  if (!data->base) return 0;
  if (data->rank > 0 && data->dimensions[data->rank - 1].extent < 0) fail_call("an assumed-size array needs a length");
  for (int axis = 0; axis < data->rank; ++axis)
    accforge_dimension(0, data->dimensions[axis].extent, data->dimensions[axis].byte_stride);
  return data->element_bytes;
}

char *LibraryCall::get_base_address(Argument data) const {
  if (!data->base) fail_call("the host data is not allocated or associated");
  return data->base;
}

char *LibraryCall::get_contiguous_base(Argument data, long long length) const {
  if (length == 0) return data->base;
  char *base = get_base_address(data);
  if (!is_contiguous(data)) fail_call("an array that comes with a length must be contiguous");
  return base;
}

DeviceScope::DeviceScope(const LibraryCall &call, Argument number) : location_(call.location()) {
  if (!number) return;
  previous_device_number_ = accforge_get_device_number(acc_device_current);
  accforge_set_device_number(call.read_integer(number, "dev_num"), location_);
}

DeviceScope::~DeviceScope() {
  if (previous_device_number_) accforge_set_device_number(*previous_device_number_, location_);
}

extern "C" void accforge_library_call(void *pointer_variable, long long pointer_variable_bytes, const char *name,
                                      const char *location) {
  next_call_site = {pointer_variable, pointer_variable_bytes, name, location};
}

}  // namespace accforge::library
