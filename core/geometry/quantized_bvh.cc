#include "core/geometry/quantized_bvh.h"

#include "core/geometry/quantizer.h"
#include "core/geometry/sah_builder.h"

namespace physd::internal {

static_assert(sizeof(QuantizedBvh::Node) == 192);

QuantizedBvh::QuantizedBvh(std::vector<Entry> entries) {
  if (entries.empty()) return;
  nodes_.reserve(entries.size() / 10 + 1);
  root_ = BuildBySah<kWidth>(std::span(entries),
                             [&](std::span<const Entry> children, int height) {
                               return AddNode(children, height == 0);
                             });
  entries = std::vector<Entry>();
  nodes_.shrink_to_fit();
}

uint32_t QuantizedBvh::AddNode(std::span<const Entry> children, bool leaf) {
  Bounds total;
  for (const Entry& child : children) total.Add(child.bounds);
  const Quantizer grid(total);
  Node& node = nodes_.emplace_back();
  node.used_slots = (1U << children.size()) - 1;
  node.leaf = leaf;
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
  return nodes_.size() - 1;
}

}  // namespace physd::internal
