#include "settings.h"

#include <cctype>
#include <charconv>
#include <cstdlib>

#include "../common/report.h"

namespace accforge {

std::string read_setting(const char *name) {
  constexpr const char *whitespace = " \t\r\n";
  const char *raw_value = std::getenv(name);
  std::string value = raw_value ? raw_value : "";
  value.erase(value.find_last_not_of(whitespace) + 1);
  value.erase(0, value.find_first_not_of(whitespace));
  for (char &character : value) character = std::tolower(static_cast<unsigned char>(character));
  return value;
}

std::optional<std::uint64_t> read_integer_setting(const char *name, std::uint64_t max_value) {
  std::string digits = read_setting(name);
  if (digits.empty()) return std::nullopt;
  std::uint64_t number = 0;
  auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || *end || number > max_value)
    fail_invalid_setting(name, concat("a whole number from 0 to ", max_value));
  return number;
}

void fail_invalid_setting(const char *name, const std::string &expected) {
  fail(concat(name, " is '", std::getenv(name), "', but must be ", expected));
}

}  // namespace accforge
