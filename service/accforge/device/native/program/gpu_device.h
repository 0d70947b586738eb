// A GPU, through the CUDA driver.
#pragma once

#include <memory>

#include "program_device.h"

namespace accforge {

// `number` is below the driver's device count.
std::unique_ptr<ProgramDevice> open_gpu(const EmbeddedProgram &program, int number);

}  // namespace accforge
