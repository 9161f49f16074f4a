// A bounding volume hierarchy with eight children a node. A full node splits,
// as in Guttman's R-tree, so an edit costs one path and never a rebuild.
#ifndef PHYSD_CORE_GEOMETRY_BVH_H_
#define PHYSD_CORE_GEOMETRY_BVH_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/prefetch.h"
#include "core/base/tasks.h"
#include "core/geometry/tree_searches.h"
#include "core/math/bounds.h"
#include "core/math/linear.h"

namespace physd::internal {

class Bvh {
 public:
  // What lets a search pass over entries that it has no use for.
  struct Tags {
    static constexpr uint32_t kNoOwner = UINT32_MAX;
    bool operator==(const Tags&) const = default;

    uint32_t layers = UINT32_MAX;
    uint32_t owner = kNoOwner;
  };

  // Items are small integers: the tree keeps an array indexed by them.
  struct Entry {
    Bounds bounds;
    uint32_t item = 0;
    Tags tags;
  };

  static constexpr int kWidth = 8;
  static constexpr uint32_t kNoNode = UINT32_MAX;

  struct alignas(64) Node {
    bool is_leaf() const { return height == 0; }
    uint32_t used() const { return (1U << count) - 1; }
    Bounds Get(int slot) const;
    void Set(int slot, const Bounds& bounds);
    Bounds Total() const;
    int SlotOf(uint32_t child) const;

    Float4 low[3][2] = {};
    Float4 high[3][2] = {};
    // Items in a leaf, otherwise nodes.
    std::array<uint32_t, kWidth> children = {};
    uint32_t parent = kNoNode;
    int count = 0;
    // Zero for a leaf, and otherwise more than any child's.
    int height = 0;
    // At least the layers of all the entries below, and an owner only if they
    // all have that one.
    Tags tags;
  };

  // Replaces the contents, with a better tree than insertions give.
  void Build(std::vector<Entry> entries, RunTasks run = RunInTurn);
  void Insert(const Entry& entry);
  void Move(const Entry& entry);
  void Remove(uint32_t item);

  // For many moves at once, on any threads: entries stay in their leaves, and
  // the tree may not be searched until RefitAll. That returns the summed
  // perimeters of the nodes, which a search's cost follows.
  void Stretch(const Entry& entry);
  float RefitAll(RunTasks run = RunInTurn);

  size_t size() const { return size_; }

  // A search for the entries that overlap `bounds`. It may pass over those
  // whose layers share no bit with `mask`, and those of `owner`.
  struct Probe {
    bool Wants(Tags tags) const {
      return ((tags.layers & mask) != 0 || mask == UINT32_MAX) &&
             (tags.owner != owner || owner == Tags::kNoOwner);
    }

    Bounds bounds;
    uint32_t mask = UINT32_MAX;
    uint32_t owner = Tags::kNoOwner;
  };
  static constexpr int kProbeBits = 4;
  static constexpr size_t kMostProbes = 1 << kProbeBits;

  // One search mostly waits for its last node's result, so several together
  // take little longer. Each number that is found holds an item and its probe's
  // place.
  void FindOverlaps(std::span<const Probe> probes, VisitFound visit) const;
  static uint32_t ItemIn(uint32_t found) { return found >> kProbeBits; }
  static uint32_t ProbeIn(uint32_t found) { return found % kMostProbes; }

  // The same for one probe, with a call of visit(item) for each entry.
  template <typename Visit>
  void ForEachOverlap(const Bounds& bounds, Visit visit,
                      uint32_t mask = UINT32_MAX) const {
    if (empty()) return;
    const Probe probe = {bounds, mask};
    FindOverlaps({&probe, 1}, [&](std::span<const uint32_t> found) {
      for (const uint32_t number : found) visit(ItemIn(number));
    });
  }

  // The same for the entries that a moving box meets. The cost follows what is
  // near its path, and not the volume of the path's bounds.
  template <typename Visit>
  void ForEachAlong(const SweptBounds& swept, Visit visit) const {
    if (empty()) return;
    TreeSearches<Bvh>::Best().in_path(*this, swept,
                                      [&](std::span<const uint32_t> found) {
                                        for (const uint32_t item : found)
                                          visit(item);
                                      });
  }

  // Visits every item, even one whose bounds have overflowed.
  template <typename Visit>
  void ForEachItem(Visit visit) const {
    for (const Node& node : nodes_) {
      for (int slot = 0; slot < node.count && node.is_leaf(); ++slot)
        visit(node.children[slot]);
    }
  }

  // What TreeSearches needs.
  bool empty() const { return size_ == 0; }
  uint32_t root() const { return root_; }
  const Node& Open(uint32_t node) const { return nodes_[node]; }
  void Prepare(uint32_t node) const { Prefetch<4>(nodes_[node]); }

 private:
  uint32_t NewNode(int height);
  void AddTags(uint32_t node, Tags tags);
  void Append(uint32_t node, const Entry& entry);
  uint32_t ChooseLeaf(const Bounds& bounds) const;
  void AppendOrSplit(uint32_t node, const Entry& entry);
  void Detach(uint32_t node, int slot);
  void Refit(uint32_t node);
  float RefitAbove(Node& node, int height);
  template <typename List>
  void ListSubtrees(uint32_t node, int height, List& list) const;

  std::vector<Node> nodes_;
  std::vector<uint32_t> free_nodes_;
  // Its leaf times kWidth, plus its slot.
  std::vector<uint32_t> place_of_item_;
  uint32_t root_ = kNoNode;
  size_t size_ = 0;
};

inline Bounds Bvh::Node::Get(int slot) const {
  const int half = slot >> 2;
  const int lane = slot & 3;
  return {{low[0][half][lane], low[1][half][lane], low[2][half][lane]},
          {high[0][half][lane], high[1][half][lane], high[2][half][lane]}};
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_BVH_H_
