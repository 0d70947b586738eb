// The device calls of accforge_runtime.h for a run, which has one device.

#include "one_device.h"

#include "../common/report.h"
#include "../include/accforge_runtime.h"
#include "../runtime/device_numbers.h"

using namespace accforge;

static Runtime *global_runtime = nullptr;

void accforge::start_runtime(Device &device, RuntimeOptions options) {
  global_runtime = &create_runtime(device, options);
}

Runtime &accforge::get_current_runtime() { return *global_runtime; }

int accforge_device_count(int type) { return type != acc_device_host; }

int accforge_get_device_type() { return acc_device_nvidia; }

int accforge_get_device_number(int type) { return accforge_device_count(type) ? 0 : -1; }

void accforge_set_device_number(long long number, const char *location) {
  LocationScope location_scope(location);
  if (number != 0) fail(concat("there is no device ", number, ": the program has one device, number 0"));
}

void accforge_set_device(int type, long long number, const char *location) {
  LocationScope location_scope(location);
  if (type == acc_device_host) fail("a run cannot switch to the host", FailureKind::unsupported);
  if (number >= 0) accforge_set_device_number(number, location);
}

void accforge_select_device(int type, long long number, const char *location) {
  accforge_set_device(type, number, location);
}

// The device starts with the program, so this only waits until it responds.
void accforge_init(const char *location) {
  LocationScope location_scope(location);
  finish_runtime(*global_runtime);
}

void accforge_shutdown(const char *location) {
  LocationScope location_scope(location);
  shut_down_runtime(*global_runtime);
}

void accforge_shutdown_device_type(int type, const char *location) {
  if (type != acc_device_host) accforge_shutdown(location);
}

void accforge_shutdown_device(int type, long long number, const char *location) {
  accforge_set_device_number(number, location);
  accforge_shutdown_device_type(type, location);
}

// A run cannot query the properties of the machine.
long long accforge_device_property(int, long long, int, const char *) { return 0; }

const char *accforge_device_text(int, long long, int, const char *) { return nullptr; }
