// The host bytes that a data clause names.
#pragma once

#include <vector>

#include "../common/device.h"

namespace accforge {

struct Dimension {
  std::int64_t first, count, byte_stride;
};

class Section {
 public:
  Section(const void *base, std::int64_t element_bytes, std::vector<Dimension> dimensions, const char *name);

  explicit Section(const Extent &extent) : Section(to_pointer(extent.begin), extent.bytes, {}, nullptr) {}

  Address base() const { return base_; }
  // From the lowest to the highest byte.
  const Extent &span() const { return span_; }
  bool empty() const { return span_.bytes == 0; }
  bool has_gaps() const { return !outer_dimensions_.empty(); }
  // Only an address was given, with no size.
  bool is_bare_pointer() const { return is_bare_pointer_; }
  // For messages: `'a'`, or a phrase if the name is not known.
  const std::string &label() const { return label_; }
  // The contiguous byte ranges.
  std::vector<Extent> runs() const;
  // The span, extended to whole steps of the outermost stride: for one row, the columns that it crosses.
  Extent get_enclosing_span() const;

  // These compare elements, not spans, so two rows of one array do not intersect.
  bool has_same_elements(const Section &other) const;
  bool intersects(const Section &other) const;
  bool contains(const Section &other) const;
  // The bytes of `runs` that are in the section, and those that are not.
  std::vector<Extent> intersect_runs(const std::vector<Extent> &runs) const { return filter_runs(runs, true); }
  std::vector<Extent> subtract_from_runs(const std::vector<Extent> &runs) const { return filter_runs(runs, false); }

 private:
  // The first run that ends after `address`, or an empty extent.
  Extent find_next_run(Address address) const;
  std::vector<Extent> filter_runs(const std::vector<Extent> &runs, bool keep_inside) const;

  Address base_;
  Extent span_;
  bool is_bare_pointer_;
  std::string label_;
  std::size_t run_bytes_;
  std::vector<Dimension> outer_dimensions_;  // the dimensions that repeat a run, by ascending positive stride
};

std::string format_label(const char *name);
// The smallest extent that contains both. An empty extent is ignored.
Extent join_extents(const Extent &left, const Extent &right);

}  // namespace accforge
