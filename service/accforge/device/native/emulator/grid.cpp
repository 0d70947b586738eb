#include "grid.h"

#include <numeric>
#include <utility>

#include "../common/report.h"
#include "memory.h"

namespace accforge {
namespace {

// A block switch copies the shared memory, so the time slice grows with its size.
constexpr std::size_t shared_bytes_per_time_slice = 512;

Dim3 to_dim3(const std::array<std::int64_t, 3> &sizes) {
  return {unsigned(sizes[0]), unsigned(sizes[1]), unsigned(sizes[2])};
}

}  // namespace

const KernelEntry &get_kernel_entry(const Launch &launch, const Image &image) {
  const Image::Symbol *entry = image.find_symbol(kernel_entry_prefix + launch.kernel);
  if (!entry) fail(concat("the device module '", launch.module, "' has no kernel '", launch.kernel, "'"));
  const KernelEntry &kernel = *to_pointer<KernelEntry>(entry->extent.begin);
  if (kernel.parameter_bytes != launch.parameters.size())
    fail(concat("kernel '", launch.kernel, "' takes ", kernel.parameter_bytes, " bytes of arguments, but got ",
                launch.parameters.size()));
  return kernel;
}

Grid::Grid(std::optional<std::uint64_t> seed) {
  resident_blocks_.emplace_back(seed);
  if (seed) resident_blocks_.emplace_back(~*seed);
}

void Grid::run(const KernelEntry &kernel, const Launch &launch, const std::vector<Extent> &shared_memory) {
  accforge_position.grid_size = to_dim3(launch.grid);
  accforge_position.block_size = to_dim3(launch.block);
  accforge_position.dynamic_shared_bytes = launch.shared_bytes;
  block_count_ = launch.grid[0] * launch.grid[1] * launch.grid[2];
  started_count_ = next_index_ = 0;
  index_stride_ = 1;

  // A stride that is coprime to the block count visits every block once, without a permutation table.
  if (Scheduler &scheduler = resident_blocks_.front().scheduler; scheduler.is_random()) {
    next_index_ = scheduler.draw_random_below(block_count_);
    do index_stride_ = 1 + scheduler.draw_random_below(block_count_);
    while (std::gcd(index_stride_, block_count_) != 1);
  }

  std::size_t shared_bytes = 0;
  for (const Extent &variable : shared_memory) shared_bytes += variable.bytes;
  bool is_interleaved = resident_blocks_.size() > 1 && block_count_ > 1;
  for (Block &block : resident_blocks_)
    block.scheduler.prepare(kernel, launch.parameters.data(), accforge_position.block_size,
                            is_interleaved ? 1 + shared_bytes / shared_bytes_per_time_slice : 0);

  for (bool is_busy = true; is_busy;) {
    is_busy = false;
    for (Block &block : resident_blocks_) is_busy |= run_time_slice(block, shared_memory);
  }
}

std::optional<Dim3> Grid::take_next_position() {
  if (started_count_ == block_count_) return {};
  ++started_count_;
  std::uint64_t index = std::exchange(next_index_, (next_index_ + index_stride_) % block_count_);
  Dim3 size = accforge_position.grid_size;
  return Dim3{unsigned(index % size.x), unsigned(index / size.x % size.y), unsigned(index / size.x / size.y)};
}

bool Grid::run_time_slice(Block &block, const std::vector<Extent> &shared_memory) {
  if (block.is_unfinished) {
    std::size_t offset = 0;
    for (const Extent &variable : shared_memory)
      offset += block.saved_shared_memory.copy(to_pointer(variable.begin), variable.bytes, offset);
  } else if (std::optional<Dim3> position = take_next_position()) {
    block.position = *position;
    for (const Extent &variable : shared_memory) poison_memory(variable);
    block.scheduler.start_block();
  } else {
    return false;
  }

  running_ = &block;
  accforge_position.block = block.position;
  block.is_unfinished = !block.synchronizer.run();
  block.saved_shared_memory.clear();
  if (block.is_unfinished)
    for (const Extent &variable : shared_memory)
      block.saved_shared_memory.append(to_pointer(variable.begin), variable.bytes);
  return true;
}

}  // namespace accforge

using accforge::Grid;

int accforge_block_barrier(int site_id, bool predicate, const char *file, int line) {
  return Grid::synchronizer().wait_at_block_barrier(site_id, predicate, file, line);
}

void accforge_named_barrier(unsigned id, unsigned threads, const char *file, int line) {
  Grid::synchronizer().wait_at_named_barrier(id, threads, file, line);
}

unsigned long long accforge_warp_exchange(accforge::WarpOperation operation, unsigned mask, unsigned long long value,
                                          unsigned source, const char *file, int line) {
  return Grid::synchronizer().exchange_in_warp(operation, mask, value, source, file, line);
}

unsigned accforge_active_lanes(int site_id) { return Grid::synchronizer().get_active_lanes(site_id); }
