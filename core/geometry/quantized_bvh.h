// A bounding volume hierarchy that never changes. A search of a large one
// mostly waits for memory, so a node has sixteen children in three cache lines,
// and the tree is about five nodes deep for a million items. Each leaf is
// followed by a record of its items, which arrives in the cache with it.
#ifndef PHYSD_CORE_GEOMETRY_QUANTIZED_BVH_H_
#define PHYSD_CORE_GEOMETRY_QUANTIZED_BVH_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/prefetch.h"
#include "core/math/bounds.h"

namespace physd::internal {

// A node's number is the cache line at which it starts, times kWidth, plus one
// for a leaf. Searches give an item as its leaf's line times kWidth, plus its
// slot.
class QuantizedBvh {
 public:
  static constexpr int kWidth = 16;
  static constexpr uint32_t kNoItem = UINT32_MAX;

  struct Entry {
    Bounds bounds;
    uint32_t item = 0;
  };

  // The children's boxes are planes of a Quantizer.
  struct alignas(64) Node {
    bool is_leaf() const { return first_item != kNoItem; }
    uint32_t used() const { return used_slots; }

    std::array<float, 3> origin;
    std::array<float, 3> step;
    uint32_t used_slots;
    uint32_t first_item;
    uint8_t low[3][kWidth];
    uint8_t high[3][kWidth];
    // In a leaf what the entries held, and otherwise nodes.
    std::array<uint32_t, kWidth> children;
  };

  // Returns the record of a leaf, which must last until the next call.
  using MakeRecord =
      absl::FunctionRef<std::span<const std::byte>(std::span<const Entry>)>;

  QuantizedBvh() = default;
  // The bounds must be finite.
  QuantizedBvh(std::vector<Entry> entries, MakeRecord make_record);

  static uint32_t SlotOf(uint32_t item) { return item % kWidth; }
  // What the item's entry held.
  uint32_t EntryOf(uint32_t item) const {
    return Open(item).children[SlotOf(item)];
  }
  const std::byte* RecordOf(uint32_t item) const {
    return BytesOf(item) + sizeof(Node);
  }

  // What TreeSearches needs.
  bool empty() const { return lines_.empty(); }
  uint32_t root() const { return root_; }
  const Node& Open(uint32_t node) const {
    return *reinterpret_cast<const Node*>(BytesOf(node));
  }
  void Prepare(uint32_t node) const {
    Prefetch<3>(Open(node));
    // For a branch this repeats its own lines, which is cheaper than asking.
    Prefetch<kUsualRecordLines>(BytesOf(node)[node % 2 * sizeof(Node)]);
  }

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  static constexpr size_t kUsualRecordLines = 5;

  const std::byte* BytesOf(uint32_t number) const {
    return reinterpret_cast<const std::byte*>(lines_.data() + number / kWidth);
  }
  void Append(std::span<const std::byte> bytes);
  uint32_t AddNode(std::span<const Entry> children, bool leaf);

  std::vector<Line> lines_;
  uint32_t root_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_QUANTIZED_BVH_H_
