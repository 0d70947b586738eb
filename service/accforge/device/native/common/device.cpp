#include "device.h"

#include "../include/accforge_emulator.h"
#include "report.h"

namespace accforge {

void check_launch_limits(const Launch &launch) {
  constexpr std::int64_t max_grid[] = {2147483647, 65535, 65535}, max_block[] = {1024, 1024, 64};
  constexpr std::int64_t max_threads = 1024, max_parameter_bytes = 32764;
  auto check_range = [&](const char *quantity, const char *axis, std::int64_t value, std::int64_t min_value,
                         std::int64_t max_value) {
    if (value < min_value || value > max_value)
      fail(concat("cannot launch kernel '", launch.kernel, "': ", quantity, axis, " is ", value, ", but must be from ",
                  min_value, " to ", max_value));
  };
  constexpr const char *axes[] = {"x", "y", "z"};
  for (int axis = 0; axis < 3; ++axis) {
    check_range("the grid size in ", axes[axis], launch.grid[axis], 1, max_grid[axis]);
    check_range("the block size in ", axes[axis], launch.block[axis], 1, max_block[axis]);
  }
  check_range("the number of threads in a block", "", launch.block[0] * launch.block[1] * launch.block[2], 1,
              max_threads);
  check_range("the size of dynamic shared memory", "", launch.shared_bytes, 0, max_shared_bytes);
  check_range("the size of the arguments", "", launch.parameters.size(), 0, max_parameter_bytes);
}

}  // namespace accforge
