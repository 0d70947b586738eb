// The two devices that run kernels on the calling thread.
#pragma once

#include <memory>
#include <optional>

#include "program_device.h"

namespace accforge {

// Has separate memory, and checks every access.
std::unique_ptr<ProgramDevice> open_emulator(const EmbeddedProgram &program, std::optional<std::uint64_t> seed);
// Shares host memory, and checks no access.
std::unique_ptr<ProgramDevice> open_host(const EmbeddedProgram &program);

}  // namespace accforge
