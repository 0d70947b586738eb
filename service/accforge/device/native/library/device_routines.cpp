// The library's routines that query and select devices (OpenACC 3.3, sections 3.2.1 to 3.2.8 and 3.2.15).
#include <algorithm>
#include <string_view>

#include "../include/accforge_runtime.h"
#include "call.h"

namespace accforge::library {
namespace {

constexpr long long current_number = -1;

int check_device_type(const LibraryCall &call, int type) {
  if (type <= acc_device_none || type > acc_device_current) call.fail_call(type, " is not a device type");
  return type;
}

}  // namespace

extern "C" {

int accforge_acc_get_num_devices(int type) {
  LibraryCall call(__func__);
  return accforge_device_count(type);
}

int accforge_acc_get_device_type() {
  LibraryCall call(__func__);
  return accforge_get_device_type();
}

int accforge_acc_get_device_num(int type) {
  LibraryCall call(__func__);
  return accforge_get_device_number(type);
}

void accforge_acc_set_device_type(int type) {
  LibraryCall call(__func__);
  accforge_set_device(check_device_type(call, type), current_number, call.location());
}

void accforge_acc_set_device_num(Argument number, int type) {
  LibraryCall call(__func__);
  if (type != acc_device_none) check_device_type(call, type);
  accforge_select_device(type, call.read_integer(number, "dev_num"), call.location());
}

long long accforge_acc_get_property(Argument number, int type, int property) {
  LibraryCall call(__func__);
  return accforge_device_property(type, call.read_integer(number, "dev_num"), property, call.location());
}

void accforge_acc_get_property_string(Argument number, int type, int property, Argument string) {
  LibraryCall call(__func__);
  std::fill_n(string->base, string->element_bytes, ' ');
  if (const char *value = accforge_device_text(type, call.read_integer(number, "dev_num"), property, call.location()))
    std::string_view(value).copy(string->base, string->element_bytes);
}

void accforge_acc_init(int type) {
  LibraryCall call(__func__);
  accforge_set_device(check_device_type(call, type), current_number, call.location());
}

void accforge_acc_init_device(Argument number, int type) {
  LibraryCall call(__func__);
  long long device_number = call.read_integer(number, "dev_num");
  if (device_number < 0) call.fail_call("dev_num ", device_number, " is negative");
  accforge_set_device(check_device_type(call, type), device_number, call.location());
}

void accforge_acc_shutdown(int type) {
  LibraryCall call(__func__);
  accforge_shutdown_device_type(check_device_type(call, type), call.location());
}

void accforge_acc_shutdown_device(Argument number, int type) {
  LibraryCall call(__func__);
  accforge_shutdown_device(check_device_type(call, type), call.read_integer(number, "dev_num"), call.location());
}

// This is the host's version. Kernels have their own, `af_on_device` in the emitter's prelude.
int accforge_acc_on_device(int type) {
  return type == acc_device_host || (type == acc_device_current && accforge_get_device_type() == acc_device_host);
}

}  // extern "C"

}  // namespace accforge::library
