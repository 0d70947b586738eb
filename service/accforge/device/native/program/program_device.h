// A device of an executable, which runs the kernels that are embedded in it.
#pragma once

#include <map>

#include "../common/image.h"
#include "../include/accforge_program.h"

namespace accforge {

struct DeviceProperties {
  std::string name, vendor, driver;
  std::size_t memory_bytes, free_bytes;
};

// A program has one module, so the module that host code names is ignored.
class ProgramDevice : public Device {
 public:
  explicit ProgramDevice(const EmbeddedProgram &program);

  double launch(const Launch &launch) final;
  Extent get_global(const std::string &module, const std::string &name) final;
  void synchronize() final {}  // `run` waits for its kernel, so that a fault is reported at the right launch
  virtual DeviceProperties query_properties() = 0;

 protected:
  static constexpr const char *module_name = "kernels";

  // These take symbol names of the device code.
  virtual void run_kernel(const Launch &launch) = 0;
  virtual Extent find_global(const std::string &symbol) = 0;
  // Null if the device code has no such kernel or global.
  const char *find_symbol(const std::string &name) const;

 private:
  std::map<std::string, const char *> symbols_;
  bool kernels_print_;
};

Image load_embedded_image(EmbeddedFile file);
void flush_all_output();

}  // namespace accforge
