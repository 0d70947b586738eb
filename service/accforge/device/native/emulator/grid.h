// Runs the blocks of a launch.
#pragma once

#include <list>

#include "../common/image.h"
#include "rendezvous.h"

namespace accforge {

constexpr const char *kernel_entry_prefix = "accforge_kernel_";

// Fails unless `image` has the kernel and its parameter size matches that of `launch`.
const KernelEntry &get_kernel_entry(const Launch &launch, const Image &image);

// Without a seed, blocks run one after another, in order. With one, they start in a random order and two interleave,
// which exposes races between blocks.
class Grid {
 public:
  struct Block {
    explicit Block(std::optional<std::uint64_t> seed) : scheduler(seed) {}

    Scheduler scheduler;
    BlockSynchronizer synchronizer{scheduler};
    Dim3 position{};
    bool is_unfinished = false;
    std::string saved_shared_memory;
  };

  explicit Grid(std::optional<std::uint64_t> seed);

  void run(const KernelEntry &kernel, const Launch &launch, const std::vector<Extent> &shared_memory);
  static Block &running() { return *running_; }
  // For the built-ins, while a kernel runs.
  static BlockSynchronizer &synchronizer() { return running_->synchronizer; }

 private:
  std::optional<Dim3> take_next_position();
  // Returns false if `block` is finished and no block remains to start.
  bool run_time_slice(Block &block, const std::vector<Extent> &shared_memory);

  std::list<Block> resident_blocks_;
  static inline Block *running_ = nullptr;
  std::uint64_t block_count_ = 0, started_count_ = 0, next_index_ = 0, index_stride_ = 1;
};

}  // namespace accforge
