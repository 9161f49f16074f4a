#include "core/geometry/quantized_bvh.h"

#include <cstring>

#include "core/geometry/quantizer.h"
#include "core/geometry/sah_builder.h"

namespace physd::internal {

static_assert(sizeof(QuantizedBvh::Node) == 192);

QuantizedBvh::QuantizedBvh(std::vector<Entry> entries, MakeRecord make_record) {
  if (entries.empty()) return;
  lines_.reserve(entries.size() * 3 / 4);
  const auto make_node = [&](std::span<const Entry> children, int height) {
    const uint32_t node = AddNode(children, height == 0);
    if (height == 0) Append(make_record(children));
    return node;
  };
  root_ = BuildBySah<kWidth>(std::span(entries), make_node);
  entries = std::vector<Entry>();
  // What Prepare asks for must lie within the array.
  lines_.resize(lines_.size() + kUsualRecordLines);
  lines_.shrink_to_fit();
}

void QuantizedBvh::Append(std::span<const std::byte> bytes) {
  const size_t first = lines_.size();
  lines_.resize(first + (bytes.size() + sizeof(Line) - 1) / sizeof(Line));
  std::memcpy(&lines_[first], bytes.data(), bytes.size());
}

uint32_t QuantizedBvh::AddNode(std::span<const Entry> children, bool leaf) {
  Bounds total;
  for (const Entry& child : children) total.Add(child.bounds);
  const Quantizer grid(total);
  const uint32_t start = lines_.size() * kWidth;
  Node node = {};
  node.used_slots = (1U << children.size()) - 1;
  node.first_item = leaf ? start : kNoItem;
  for (int axis = 0; axis < 3; ++axis) {
    node.origin[axis] = grid.origin()[axis];
    node.step[axis] = grid.step()[axis];
  }
  for (size_t slot = 0; slot < children.size(); ++slot) {
    const Int4 low = grid.Below(children[slot].bounds.low);
    const Int4 high = grid.Above(children[slot].bounds.high);
    for (int axis = 0; axis < 3; ++axis) {
      node.low[axis][slot] = low[axis];
      node.high[axis][slot] = high[axis];
    }
    node.children[slot] = children[slot].item;
  }
  Append(std::as_bytes(std::span(&node, 1)));
  return start + (leaf ? 1 : 0);
}

}  // namespace physd::internal
