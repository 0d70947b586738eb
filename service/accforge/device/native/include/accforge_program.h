// What the link step embeds in an executable. device/build/program.py writes it.
#pragma once

namespace accforge {

struct EmbeddedFile {
  const char *begin, *end;
  bool empty() const { return begin == end; }
};

// A kernel or a global: what host code calls it, and what the compiled code does.
struct EmbeddedName {
  const char *name, *symbol;
};

struct EmbeddedProgram {
  EmbeddedFile emulator_image, host_image;
  // Each list ends with a null entry.
  const char *const *gpu_images;  // cubins and PTX, in the order to try them
  const EmbeddedName *names;
  void (*const *starts)();  // each device calls them when it is opened
  bool kernels_print;
};

// Chooses the first device, as the environment says, and opens it.
void start_program(const EmbeddedProgram &program);

}  // namespace accforge
