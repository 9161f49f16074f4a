// A bounding volume hierarchy that never changes. A search of a large one
// mostly waits for memory, so a node has sixteen children in three cache lines,
// and the tree is about five nodes deep for a million items.
#ifndef PHYSD_CORE_GEOMETRY_QUANTIZED_BVH_H_
#define PHYSD_CORE_GEOMETRY_QUANTIZED_BVH_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/prefetch.h"
#include "core/math/bounds.h"

namespace physd::internal {

class QuantizedBvh {
 public:
  static constexpr int kWidth = 16;

  struct Entry {
    Bounds bounds;
    uint32_t item = 0;
  };

  // The children's boxes are planes of a Quantizer.
  struct alignas(64) Node {
    bool is_leaf() const { return leaf; }
    uint32_t used() const { return used_slots; }

    std::array<float, 3> origin;
    std::array<float, 3> step;
    uint32_t used_slots;
    bool leaf;
    alignas(16) uint8_t low[3][kWidth];
    uint8_t high[3][kWidth];
    // Items in a leaf, otherwise nodes.
    std::array<uint32_t, kWidth> children;
  };

  QuantizedBvh() = default;
  // The bounds must be finite.
  explicit QuantizedBvh(std::vector<Entry> entries);

  // What TreeSearches needs.
  bool empty() const { return nodes_.empty(); }
  uint32_t root() const { return root_; }
  const Node& Open(uint32_t node) const { return nodes_[node]; }
  void Prepare(uint32_t node) const { Prefetch<3>(nodes_[node]); }

 private:
  uint32_t AddNode(std::span<const Entry> children, bool leaf);

  std::vector<Node> nodes_;
  uint32_t root_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_QUANTIZED_BVH_H_
