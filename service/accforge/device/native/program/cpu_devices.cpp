#include "cpu_devices.h"

#include <signal.h>
#include <sys/sysinfo.h>

#include <cfenv>
#include <cstring>
#include <mutex>

#include "../common/report.h"
#include "../emulator/emulator.h"

namespace accforge {
namespace {

// Both devices run kernels with the emulator's global state, so this serializes them. It also guards the emulator's
// memory.
std::mutex cpu_device_mutex;

DeviceProperties query_host_properties(const char *name) {
  struct sysinfo system_info;
  if (sysinfo(&system_info)) fail_with_errno("measure the machine's memory");
  return {name, "accforge", "accforge", system_info.totalram * system_info.mem_unit,
          system_info.freeram * system_info.mem_unit};
}

// Within this scope, a crash is reported as a kernel failure. Outside it, the program's signal handlers apply.
class KernelSignalScope {
 public:
  KernelSignalScope() {
    // The handler uses an alternate stack, so that it can report a stack overflow.
    static char handler_stack[256 * 1024];
    stack_t stack{handler_stack, 0, sizeof handler_stack};
    sigaltstack(&stack, &previous_stack_);
    struct sigaction action{};
    action.sa_sigaction = report_crash;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
    is_kernel_thread_ = true;
    for (SavedHandler &handler : saved_handlers_) sigaction(handler.number, &action, &handler.previous_action);
  }

  ~KernelSignalScope() {
    for (SavedHandler &handler : saved_handlers_) sigaction(handler.number, &handler.previous_action, nullptr);
    sigaltstack(&previous_stack_, nullptr);
    is_kernel_thread_ = false;
  }

 private:
  struct SavedHandler {
    int number;
    struct sigaction previous_action;
  };

  static void report_crash(int number, siginfo_t *signal_info, void *) {
    if (!is_kernel_thread_) {
      // Another host thread's signal goes to the program's handler. A fault repeats on return; a sent signal does not.
      for (SavedHandler &handler : saved_handlers_)
        if (handler.number == number) sigaction(number, &handler.previous_action, nullptr);
      if (signal_info->si_code <= 0) raise(number);
      return;
    }
    std::string message = number == SIGFPE   ? "an arithmetic fault, such as an integer division by zero"
                       : number == SIGILL ? "an illegal instruction"
                                          : "invalid memory access: a wild pointer or a stack overflow";
    fail(describe_running_thread ? message + describe_running_thread() : message);
  }

  static inline SavedHandler saved_handlers_[3] = {{SIGSEGV, {}}, {SIGFPE, {}}, {SIGILL, {}}};
  static inline thread_local bool is_kernel_thread_ = false;
  stack_t previous_stack_;
};

class EmulatorDevice final : public ProgramDevice {
 public:
  EmulatorDevice(const EmbeddedProgram &program, std::optional<std::uint64_t> seed)
      : ProgramDevice(program), emulator_(host_properties_.memory_bytes, seed) {
    if (!program.emulator_image.empty()) emulator_.add_module(module_name, load_embedded_image(program.emulator_image));
  }

  Address allocate(std::size_t bytes, const std::string &name) override {
    std::lock_guard lock(cpu_device_mutex);
    return emulator_.allocate(bytes, name);
  }
  void free(Address address) override {
    std::lock_guard lock(cpu_device_mutex);
    emulator_.free(address);
  }
  void copy_to_device(Address to, const void *from, std::size_t bytes) override {
    std::lock_guard lock(cpu_device_mutex);
    emulator_.copy_to_device(to, from, bytes);
  }
  void copy_to_host(void *to, Address from, std::size_t bytes) override {
    std::lock_guard lock(cpu_device_mutex);
    emulator_.copy_to_host(to, from, bytes);
  }

  DeviceProperties query_properties() override {
    std::lock_guard lock(cpu_device_mutex);
    DeviceProperties properties = host_properties_;
    properties.free_bytes = properties.memory_bytes - emulator_.allocated_bytes();
    return properties;
  }

 private:
  void run_kernel(const Launch &launch) override {
    std::lock_guard lock(cpu_device_mutex);
    KernelSignalScope signal_scope;
    // A GPU neither follows the host's rounding and halting modes nor sets its exception flags.
    std::fenv_t host_environment;
    std::fegetenv(&host_environment);
    std::fesetenv(FE_DFL_ENV);
    emulator_.launch(launch);
    std::fesetenv(&host_environment);
  }
  Extent find_global(const std::string &symbol) override { return emulator_.get_global(module_name, symbol); }

  DeviceProperties host_properties_ = query_host_properties("accforge GPU emulator");
  Emulator emulator_;
};

class HostDevice final : public ProgramDevice {
 public:
  explicit HostDevice(const EmbeddedProgram &program) : ProgramDevice(program) {
    if (!program.host_image.empty()) image_.emplace(load_embedded_image(program.host_image)).initialize();
  }

  Address allocate(std::size_t bytes, const std::string &) override {
    return to_address(std::malloc(std::max<std::size_t>(bytes, 1)));
  }
  void free(Address address) override { std::free(to_pointer(address)); }
  void copy_to_device(Address to, const void *from, std::size_t bytes) override {
    std::memmove(to_pointer(to), from, bytes);
  }
  void copy_to_host(void *to, Address from, std::size_t bytes) override { std::memmove(to, to_pointer(from), bytes); }

  bool shares_memory() const override { return true; }
  void share_global(const std::string &name, Address host) override {
    if (const char *symbol = find_symbol(name)) image_->redirect_symbol(symbol, host);
  }
  DeviceProperties query_properties() override { return query_host_properties("host"); }

 private:
  void run_kernel(const Launch &launch) override {
    std::lock_guard lock(cpu_device_mutex);
    const KernelEntry *&kernel = kernels_[launch.kernel];
    if (!kernel) kernel = &get_kernel_entry(launch, *image_);
    grid_.run(*kernel, launch, {});
  }
  Extent find_global(const std::string &) override { return {}; }

  std::optional<Image> image_;
  std::map<std::string, const KernelEntry *> kernels_;
  Grid grid_{std::nullopt};
};

}  // namespace

std::unique_ptr<ProgramDevice> open_emulator(const EmbeddedProgram &program, std::optional<std::uint64_t> seed) {
  return std::make_unique<EmulatorDevice>(program, seed);
}

std::unique_ptr<ProgramDevice> open_host(const EmbeddedProgram &program) {
  return std::make_unique<HostDevice>(program);
}

}  // namespace accforge
