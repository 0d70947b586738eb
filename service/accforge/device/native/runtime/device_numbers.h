// The numbers by which accforge_runtime.h names device types and properties.
#pragma once

namespace accforge {

enum {
  acc_device_none,
  acc_device_default,
  acc_device_host,
  acc_device_not_host,
  acc_device_nvidia,
  acc_device_current
};

enum {
  acc_property_memory = 1,
  acc_property_free_memory,
  acc_property_shared_memory_support,
  acc_property_name,
  acc_property_vendor,
  acc_property_driver
};

}  // namespace accforge
