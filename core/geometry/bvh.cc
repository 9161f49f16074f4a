#include "core/geometry/bvh.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "absl/container/inlined_vector.h"
#include "core/base/assert.h"
#include "core/base/sort.h"
#include "core/geometry/sah_builder.h"

namespace physd::internal {
namespace {

using Entry = Bvh::Entry;

// An order along the axis on which the entries' centres spread most. It is
// total, so the result does not depend on the standard library's algorithms.
auto AlongWidestAxis(std::span<const Entry> entries) {
  Bounds centers;
  for (const Entry& entry : entries) centers.Add(entry.bounds.center());
  return [axis = LargestAxis(centers.half_extents())](const Entry& a,
                                                      const Entry& b) {
    const float first = a.bounds.low[axis] + a.bounds.high[axis];
    const float second = b.bounds.low[axis] + b.bounds.high[axis];
    return first != second ? first < second : a.item < b.item;
  };
}

}  // namespace

void Bvh::Node::Set(int slot, const Bounds& bounds) {
  for (int axis = 0; axis < 3; ++axis) {
    low[axis][slot >> 2][slot & 3] = bounds.low[axis];
    high[axis][slot >> 2][slot & 3] = bounds.high[axis];
  }
}

Bounds Bvh::Node::Total() const {
  const std::array<Int4, 2> used = {Int4{0, 1, 2, 3} < count,
                                    Int4{4, 5, 6, 7} < count};
  // Of each axis, the least of `sign` times the slots in use.
  const auto least = [&](const Float4(&values)[3][2], float sign) {
    const Float4 none = Vec3(kHuge).lanes;
    std::array<Vec3, 3> rows;
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3 four = min(Vec3(used[0] ? sign * values[axis][0] : none),
                            Vec3(used[1] ? sign * values[axis][1] : none));
      rows[axis] = min(four, Vec3(Shuffle<2, 3, 0, 1>(four.lanes)));
    }
    const Mat3 columns = transpose({rows[0], rows[1], rows[2]});
    return min(columns[0], columns[1]);
  };
  return {least(low, 1), -least(high, -1)};
}

int Bvh::Node::SlotOf(uint32_t child) const {
  PHYSD_ASSERT(std::ranges::count(std::span(children).first(count), child) ==
               1);
  return static_cast<int>(std::ranges::find(children, child) -
                          children.begin());
}

uint32_t Bvh::NewNode(int height) {
  if (free_nodes_.empty()) {
    free_nodes_.push_back(nodes_.size());
    nodes_.emplace_back();
  }
  const uint32_t node = free_nodes_.back();
  free_nodes_.pop_back();
  nodes_[node] = {.height = height};
  return node;
}

// A node that is being built has no parent yet, and the root may have an old
// one.
void Bvh::AddTags(uint32_t node, Tags tags) {
  while (node != kNoNode) {
    const Tags old = nodes_[node].tags;
    nodes_[node].tags = {old.layers | tags.layers,
                         old.owner == tags.owner ? old.owner : Tags::kNoOwner};
    if (nodes_[node].tags == old) return;
    node = node == root_ ? kNoNode : nodes_[node].parent;
  }
}

void Bvh::Append(uint32_t node, const Entry& entry) {
  Node& owner = nodes_[node];
  PHYSD_ASSERT(owner.count < kWidth && entry.item <= ItemIn(UINT32_MAX));
  const Tags tags = owner.height > 0 ? nodes_[entry.item].tags : entry.tags;
  if (owner.count == 0) owner.tags = tags;
  AddTags(node, tags);
  owner.Set(owner.count, entry.bounds);
  owner.children[owner.count++] = entry.item;
  if (owner.height > 0) {
    nodes_[entry.item].parent = node;
    return;
  }
  if (entry.item >= place_of_item_.size())
    place_of_item_.resize(entry.item + 1);
  place_of_item_[entry.item] = node * kWidth + owner.count - 1;
}

void Bvh::Build(std::vector<Entry> entries, RunTasks run) {
  // Insertions leave nodes half full, so a built tree needs fewer.
  nodes_ = std::vector<Node>();
  nodes_.reserve(entries.size() / 5 + 1);
  free_nodes_.clear();
  size_ = entries.size();
  root_ = kNoNode;
  if (entries.empty()) return;
  const auto make_node = [&](std::span<const Entry> children, int height) {
    const uint32_t node = NewNode(height);
    for (const Entry& child : children) Append(node, child);
    return node;
  };
  root_ = BuildBySah<kWidth>(std::span(entries), make_node, run);
}

uint32_t Bvh::ChooseLeaf(const Bounds& bounds) const {
  uint32_t index = root_;
  while (nodes_[index].height > 0) {
    const Node& node = nodes_[index];
    float least = std::numeric_limits<float>::infinity();
    index = node.children[0];
    for (int slot = 0; slot < node.count; ++slot) {
      Bounds grown = node.Get(slot);
      const float before = grown.perimeter();
      grown.Add(bounds);
      // Growth decides; among children that need not grow, the smallest.
      const float cost = grown.perimeter() - 0.99F * before;
      if (cost >= least) continue;
      least = cost;
      index = node.children[slot];
    }
  }
  return index;
}

void Bvh::Insert(const Entry& entry) {
  if (root_ == kNoNode) root_ = NewNode(0);
  ++size_;
  AppendOrSplit(ChooseLeaf(entry.bounds), entry);
}

void Bvh::AppendOrSplit(uint32_t node, const Entry& entry) {
  if (nodes_[node].count < kWidth) {
    Append(node, entry);
    Refit(node);
    return;
  }
  std::array<Entry, kWidth + 1> all;
  for (int slot = 0; slot < kWidth; ++slot) {
    all[slot] = {nodes_[node].Get(slot), nodes_[node].children[slot],
                 nodes_[node].tags};
  }
  all.back() = entry;
  // The nodes above learn of the entry, whichever half it goes to.
  AddTags(node, nodes_[node].height > 0 ? nodes_[entry.item].tags : entry.tags);
  Sort(all, AlongWidestAxis(all));
  const uint32_t sibling = NewNode(nodes_[node].height);
  nodes_[node].count = 0;
  for (int i = 0; i <= kWidth; ++i) {
    Append(i <= kWidth / 2 ? node : sibling, all[i]);
  }
  if (node == root_) {
    root_ = NewNode(nodes_[node].height + 1);
    Append(root_, {nodes_[node].Total(), node});
  }
  Refit(node);
  AppendOrSplit(nodes_[node].parent, {nodes_[sibling].Total(), sibling});
}

void Bvh::Refit(uint32_t node) {
  while (node != root_) {
    Node& parent = nodes_[nodes_[node].parent];
    const int slot = parent.SlotOf(node);
    const Bounds total = nodes_[node].Total();
    const Bounds old = parent.Get(slot);
    if (total.low == old.low && total.high == old.high) return;
    parent.Set(slot, total);
    node = nodes_[node].parent;
  }
}

void Bvh::Stretch(const Entry& entry) {
  const uint32_t place = place_of_item_[entry.item];
  nodes_[place / kWidth].Set(static_cast<int>(place % kWidth), entry.bounds);
}

// The highest nodes that are no higher than `height`.
template <typename List>
void Bvh::ListSubtrees(uint32_t node, int height, List& list) const {
  if (nodes_[node].height <= height) return list.push_back(node);
  for (int slot = 0; slot < nodes_[node].count; ++slot)
    ListSubtrees(nodes_[node].children[slot], height, list);
}

// A task takes a subtree of some hundreds of entries.
float Bvh::RefitAll(RunTasks run) {
  constexpr int kTaskHeight = 2;
  if (size_ == 0) return 0;
  absl::InlinedVector<uint32_t, 64> subtrees;
  ListSubtrees(root_, kTaskHeight, subtrees);
  absl::InlinedVector<float, 64> costs(subtrees.size());
  run(subtrees.size(),
      [&](size_t i) { costs[i] = RefitAbove(nodes_[subtrees[i]], 0); });
  return std::accumulate(costs.begin(), costs.end(),
                         RefitAbove(nodes_[root_], kTaskHeight));
}

// Refits those nodes of a subtree that are higher than `height`.
float Bvh::RefitAbove(Node& node, int height) {
  float cost = 0;
  for (int slot = 0; slot < node.count && node.height > height; ++slot) {
    Node& child = nodes_[node.children[slot]];
    if (child.height > height) cost += RefitAbove(child, height);
    const Bounds total = child.Total();
    node.Set(slot, total);
    cost += total.perimeter();
  }
  return cost;
}

void Bvh::Move(const Entry& entry) {
  const uint32_t leaf = place_of_item_[entry.item] / kWidth;
  Node& node = nodes_[leaf];
  // An entry that stays among its siblings keeps its place.
  const auto slot = static_cast<int>(place_of_item_[entry.item] % kWidth);
  for (int other = 0; other < node.count; ++other) {
    if (other == slot || !node.Get(other).Overlaps(entry.bounds)) continue;
    node.Set(slot, entry.bounds);
    AddTags(leaf, entry.tags);
    Refit(leaf);
    return;
  }
  Remove(entry.item);
  Insert(entry);
}

void Bvh::Detach(uint32_t node, int slot) {
  Node& owner = nodes_[node];
  --owner.count;
  owner.Set(slot, owner.Get(owner.count));
  owner.children[slot] = owner.children[owner.count];
  if (owner.is_leaf())
    place_of_item_[owner.children[slot]] = node * kWidth + slot;
  if (owner.count > 0 || node == root_) {
    Refit(node);
    return;
  }
  free_nodes_.push_back(node);
  Detach(owner.parent, nodes_[owner.parent].SlotOf(node));
}

void Bvh::Remove(uint32_t item) {
  const uint32_t place = place_of_item_[item];
  Detach(place / kWidth, static_cast<int>(place % kWidth));
  --size_;
  while (nodes_[root_].height > 0 && nodes_[root_].count == 1) {
    free_nodes_.push_back(root_);
    root_ = nodes_[root_].children[0];
  }
}

}  // namespace physd::internal
