// The environment variables of an executable. Case and surrounding whitespace are ignored, and empty means unset.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace accforge {

// Returns the value in lower case.
std::string read_setting(const char *name);
// Fails unless the value is an integer from 0 to `max_value`.
std::optional<std::uint64_t> read_integer_setting(const char *name, std::uint64_t max_value);
[[noreturn]] void fail_invalid_setting(const char *name, const std::string &expected);

}  // namespace accforge
