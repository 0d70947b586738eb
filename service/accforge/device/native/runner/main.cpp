// The process that runs generated code. device/execute.py starts it, with pairs of an option and its value:
//
//   --report FD  --memory BYTES  --seconds N  --confine 0|1  [--seed N]  [--module NAME --image PATH]...
//   [--host PATH]  [--incoming FD --outgoing FD --window FD]
//
// With a host image it runs that, on the device behind the channel if there is one and else on the emulator.
// Without one it serves the emulator over the channel.

#include <unistd.h>

#include <cstdio>
#include <new>

#include "../common/report.h"
#include "../emulator/emulator.h"
#include "../remote/remote.h"
#include "buffers.h"
#include "confinement.h"
#include "one_device.h"

namespace accforge {
namespace {

class Options {
 public:
  Options(int count, char **arguments) {
    for (int index = 1; index + 1 < count; index += 2) values_[arguments[index]].push_back(arguments[index + 1]);
  }

  bool has_option(const char *name) const { return values_.count(name); }
  std::vector<std::string> get_values(const char *name) const {
    return has_option(name) ? values_.at(name) : std::vector<std::string>{};
  }
  const std::string &get_value(const char *name) const { return values_.at(name).front(); }
  std::uint64_t get_integer(const char *name) const { return std::stoull(get_value(name)); }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

void confine_process(const Options &options) {
  // With a preallocated buffer, printf makes no system call except write.
  static char output_buffer[1 << 16];
  std::setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
  close(STDIN_FILENO);
  if (options.get_integer("--confine") && !filter_system_calls())
    fail("runs are refused, because this system cannot filter system calls with seccomp and confinement is on",
         FailureKind::unsupported);
}

[[noreturn]] void run_program(const Options &options) {
  set_report_descriptor(options.get_integer("--report"));
  install_signal_handlers();
  reset_memory_limit();
  std::set_new_handler(
      [] { fail_at(FailureKind::limit, "out of host memory", current_location ? current_location : ""); });

  std::optional<Channel> channel;
  if (options.has_option("--window"))
    channel.emplace(options.get_integer("--incoming"), options.get_integer("--outgoing"),
                    options.get_integer("--window"));
  std::optional<std::uint64_t> seed;
  if (options.has_option("--seed")) seed = options.get_integer("--seed");
  std::optional<RemoteDevice> remote;
  std::optional<Emulator> emulator;
  if (channel && options.has_option("--host")) remote.emplace(*channel);
  else emulator.emplace(options.get_integer("--memory"), seed);

  // Limits come before the images, whose globals count as memory.
  limit_resources(options.get_integer("--memory"), options.get_integer("--seconds"));
  std::vector<Image> images;
  for (const std::string &path : options.get_values("--image")) images.emplace_back(path);
  std::optional<Image> host;
  if (options.has_option("--host")) {
    host.emplace(options.get_value("--host"));
    read_inputs();
  }

  confine_process(options);
  for (const std::string &name : options.get_values("--module")) {
    emulator->add_module(name, std::move(images.front()));
    images.erase(images.begin());
  }
  if (host) {
    start_runtime(remote ? static_cast<Device &>(*remote) : *emulator, {seed.has_value()});
    host->initialize();
    host->get_function<void()>("accforge_main")();
    finish_runtime(get_current_runtime());
  } else {
    serve_device(*emulator, *channel);
  }
  std::fflush(stdout);
  write_record({"finished"});
  _exit(0);
}

}  // namespace
}  // namespace accforge

int main(int count, char **arguments) { accforge::run_program({count, arguments}); }
