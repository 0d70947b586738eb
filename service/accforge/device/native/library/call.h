// The arguments of a call from Fortran to the OpenACC runtime library. fortran/openacc_interfaces.py declares them.
#pragma once

#include <cstddef>
#include <optional>

#include "../common/report.h"
#include "../runtime/device_numbers.h"

namespace accforge::library {

// acc_async_default of the `openacc` module.
constexpr long long async_default = -3;

// flang's descriptor, as its ISO_Fortran_binding.h lays it out.
struct Descriptor {
  char *base;
  std::size_t element_bytes;
  int version;
  unsigned char rank, type, attribute, extra;
  struct {
    std::ptrdiff_t lower_bound, extent, byte_stride;
  } dimensions[15];  // only `rank` of them exist
};
using Argument = const Descriptor *;

// Metadata that compiled code sets before a call. It is empty for code that accforge did not compile.
struct CallSite {
  void *pointer_variable;  // the pointer or allocatable that is the data argument
  long long pointer_variable_bytes;
  const char *name, *location;
};

// A call in progress. A failure names its source line, or else the routine.
class LibraryCall {
 public:
  explicit LibraryCall(const char *symbol);

  const CallSite site;
  const char *const routine;

  const char *location() const { return site.location ? site.location : routine; }
  template <class... Parts> [[noreturn]] void fail_call(const Parts &...parts) const {
    fail(site.location ? concat(routine, ": ", parts...) : concat(parts...));
  }

  // Accepts any integer kind.
  long long read_integer(Argument scalar, const char *argument) const;
  long long read_byte_count(Argument scalar) const;
  // An absent async argument makes the call synchronous.
  long long read_queue(Argument scalar) const;

  // Passes the dimensions of `data` to the runtime, unless `length` is present. Returns the `bytes` argument
  // for a [section] call of accforge_runtime.h.
  long long declare_section(Argument data, Argument length) const;
  // Fails if `data` is not allocated or associated.
  char *get_base_address(Argument data) const;
  // The start of `length` bytes of host data.
  char *get_contiguous_base(Argument data, long long length) const;

 private:
  LocationScope location_scope_;
};

// Makes a device of the current type the current device, for a scope.
class DeviceScope {
 public:
  DeviceScope(const LibraryCall &call, Argument number);
  ~DeviceScope();

 private:
  const char *location_;
  std::optional<int> previous_device_number_;
};

}  // namespace accforge::library
