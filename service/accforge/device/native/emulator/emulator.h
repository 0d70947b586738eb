// A device that runs CUDA kernels, compiled for the CPU, on the calling thread. One thread may use it at a time.
#pragma once

#include "grid.h"
#include "memory.h"
#include "read_only.h"

namespace accforge {

class Emulator final : public Device {
 public:
  Emulator(std::size_t memory_bytes, std::optional<std::uint64_t> seed);

  // Runs the image's own code, so confine the process first.
  void add_module(const std::string &name, Image image);

  Address allocate(std::size_t bytes, const std::string &name) override;
  void free(Address address) override;
  void copy_to_device(Address to, const void *from, std::size_t bytes) override;
  void copy_to_host(void *to, Address from, std::size_t bytes) override;
  double launch(const Launch &launch) override;
  void synchronize() override {}  // every operation is complete when it returns
  Extent get_global(const std::string &module, const std::string &symbol) override;
  std::size_t allocated_bytes() const { return memory_.allocated_bytes(); }

  // For the built-ins, while a kernel runs.
  static Emulator &running() { return *running_; }
  void check_access(Address address, std::size_t bytes, std::size_t alignment, const char *file, int line);
  void check_read_only(Address address, std::size_t bytes, std::size_t alignment, const char *file, int line);
  bool is_local(Address address) { return grid_.running().scheduler.current().fiber->stack().contains(address, 1); }
  void check_atomic(Address address, std::size_t bytes, const char *file, int line);
  Address allocate_on_heap(std::size_t bytes, const char *file, int line);
  void free_on_heap(Address address, const char *file, int line);

 private:
  struct SharedVariable {
    Extent extent;  // `begin` is relative to the module's `dynamic_shared`, modulo 2^64
    std::string label;
    std::string kernel;  // empty unless a kernel's own body declares it
  };
  struct Module {
    Image image;
    std::vector<SharedVariable> static_shared;
    void *(*get_dynamic_shared)();
    Address dynamic_shared = 0;  // for the host thread that launched last
  };

  Module &get_module(const std::string &name);
  void relocate_shared_memory(Module &module);
  static std::vector<Extent> get_shared_memory_extents(const Launch &launch, const Module &module);
  void check_copy(Address address, std::size_t bytes);
  void check_address(Address address, std::size_t bytes, std::size_t alignment, const char *file, int line);
  static std::string describe_thread();

  static inline Emulator *running_ = nullptr;
  const Launch *launch_ = nullptr;
  DeviceMemory memory_;
  ReadOnlyChecker read_only_;
  Grid grid_;
  std::map<std::string, Module> modules_;
};

}  // namespace accforge
