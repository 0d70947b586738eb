// The inputs and outputs of a run, behind accforge_host.h.
#pragma once

namespace accforge {

// Reads one record of buffers from standard input.
void read_inputs();

}  // namespace accforge
