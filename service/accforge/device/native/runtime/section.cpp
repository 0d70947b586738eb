#include "section.h"

#include <algorithm>
#include <numeric>

#include "../common/report.h"

namespace accforge {

std::string format_label(const char *name) {
  return name && *name ? "'" + std::string(name) + "'" : "an unnamed variable";
}

Section::Section(const void *base, std::int64_t element_bytes, std::vector<Dimension> dimensions, const char *name)
    : base_(to_address(base)),
      span_{base_, 0},
      is_bare_pointer_(element_bytes == 0 && dimensions.empty()),
      label_(format_label(name)),
      run_bytes_(element_bytes) {
  if (element_bytes < 0) fail(concat(label_, " has the negative size ", element_bytes));
  auto is_empty = [](const Dimension &dimension) { return dimension.count <= 0; };
  if (!base || element_bytes == 0 || std::any_of(dimensions.begin(), dimensions.end(), is_empty)) return;

  __int128 lowest = base_, bytes = element_bytes;
  for (Dimension &dimension : dimensions) {
    __int128 last_offset = __int128(dimension.count - 1) * dimension.byte_stride;
    lowest += __int128(dimension.first) * dimension.byte_stride + std::min<__int128>(last_offset, 0);
    bytes += last_offset < 0 ? -last_offset : last_offset;
    if (lowest <= 0 || lowest + bytes > INT64_MAX) fail(concat("the bounds of ", label_, " lie outside all memory"));
    dimension.byte_stride = std::abs(dimension.byte_stride);
  }
  span_ = {Address(lowest), std::size_t(bytes)};

  std::sort(dimensions.begin(), dimensions.end(), [](auto &a, auto &b) { return a.byte_stride < b.byte_stride; });
  for (const Dimension &dimension : dimensions) {
    if (dimension.count == 1) continue;
    if (std::size_t(dimension.byte_stride) <= run_bytes_) run_bytes_ += (dimension.count - 1) * dimension.byte_stride;
    else outer_dimensions_.push_back(dimension);
  }
}

std::vector<Extent> Section::runs() const {
  if (empty()) return {};
  std::vector<Extent> runs{{span_.begin, run_bytes_}};
  for (const Dimension &dimension : outer_dimensions_) {
    std::size_t inner_run_count = runs.size();
    for (std::int64_t step = 1; step < dimension.count; ++step)
      for (std::size_t index = 0; index < inner_run_count; ++index)
        runs.push_back({runs[index].begin + step * dimension.byte_stride, run_bytes_});
  }
  return runs;
}

Extent Section::get_enclosing_span() const {
  if (!has_gaps()) return span_;
  std::int64_t stride = outer_dimensions_.back().byte_stride;
  std::size_t leading_bytes = (std::int64_t(span_.begin - base_) % stride + stride) % stride;
  return {span_.begin - leading_bytes, round_up(span_.bytes + leading_bytes, stride)};
}

Extent Section::find_next_run(Address address) const {
  if (address >= span_.end()) return {};
  Address begin = span_.begin;
  std::size_t slice_bytes = span_.bytes;
  for (auto dimension = outer_dimensions_.rbegin(); dimension != outer_dimensions_.rend(); ++dimension) {
    slice_bytes -= (dimension->count - 1) * dimension->byte_stride;
    if (address >= begin + slice_bytes)
      begin += round_up(address - begin - slice_bytes + 1, dimension->byte_stride);
  }
  return {begin, run_bytes_};
}

bool Section::has_same_elements(const Section &other) const {
  auto is_same = [](const Dimension &a, const Dimension &b) {
    return a.count == b.count && a.byte_stride == b.byte_stride;
  };
  return span_.begin == other.span_.begin && span_.bytes == other.span_.bytes &&
         std::equal(outer_dimensions_.begin(), outer_dimensions_.end(), other.outer_dimensions_.begin(),
                    other.outer_dimensions_.end(), is_same);
}

bool Section::intersects(const Section &other) const {
  // All runs of a section start at the same residue modulo `period`, which separates rows in constant time.
  std::int64_t period = 0;
  for (const Section *section : {this, &other})
    for (const Dimension &dimension : section->outer_dimensions_) period = std::gcd(period, dimension.byte_stride);
  if (period) {
    std::size_t distance = (std::int64_t(other.span_.begin - span_.begin) % period + period) % period;
    if (distance >= run_bytes_ && period - distance >= other.run_bytes_) return false;
  }
  for (Extent run = find_next_run(other.span_.begin); run.bytes;) {
    Extent other_run = other.find_next_run(run.begin);
    if (!other_run.bytes) break;
    if (other_run.begin < run.end()) return true;
    run = find_next_run(other_run.begin);
  }
  return false;
}

bool Section::contains(const Section &other) const {
  return span_.contains(other.span_.begin, other.span_.bytes) &&
         (!has_gaps() || has_same_elements(other) || subtract_from_runs(other.runs()).empty());
}

std::vector<Extent> Section::filter_runs(const std::vector<Extent> &runs, bool keep_inside) const {
  std::vector<Extent> filtered;
  for (const Extent &run : runs) {
    for (Address begin = run.begin, end; begin < run.end(); begin = end) {
      Extent section_run = find_next_run(begin);
      bool is_inside = section_run.bytes && section_run.begin <= begin;
      end = section_run.bytes ? std::min(run.end(), is_inside ? section_run.end() : section_run.begin) : run.end();
      if (is_inside == keep_inside) filtered.push_back({begin, end - begin});
    }
  }
  return filtered;
}

Extent join_extents(const Extent &left, const Extent &right) {
  if (!left.bytes || !right.bytes) return left.bytes ? left : right;
  Address begin = std::min(left.begin, right.begin);
  return {begin, std::max(left.end(), right.end()) - begin};
}

}  // namespace accforge
