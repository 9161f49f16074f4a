// The searches of tree_searches.h. A slot's test uses no other lane, so the
// width of the vectors changes no result.
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include "core/base/assert.h"
#include "core/base/tolerances.h"
#include "core/geometry/bvh.h"
#include "core/geometry/height_grid.h"
#include "core/geometry/quantized_bvh.h"
#include "core/geometry/tree_searches.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/geometry/tree_kernels.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Rounding must not lose a path that runs through the edge of a box.
constexpr float kSlack = 0.999999F;

// Some of a node's slots, one in each lane.
template <typename D>
struct Boxes {
  std::array<hn::Vec<D>, 3> low;
  std::array<hn::Vec<D>, 3> high;
};

template <typename D, typename Node>
HWY_INLINE Boxes<D> LoadBoxes(D d, const Node& node, size_t first) {
  Boxes<D> boxes;
  for (int axis = 0; axis < 3; ++axis) {
    boxes.low[axis] =
        hn::Load(d, reinterpret_cast<const float*>(node.low[axis]) + first);
    boxes.high[axis] =
        hn::Load(d, reinterpret_cast<const float*>(node.high[axis]) + first);
  }
  return boxes;
}

template <typename D>
HWY_INLINE hn::Vec<D> LoadBytes(D d, const uint8_t* bytes) {
  return hn::ConvertTo(
      d, hn::PromoteTo(hn::RebindToSigned<D>(),
                       hn::LoadU(hn::Rebind<uint8_t, D>(), bytes)));
}

template <typename D>
HWY_INLINE Boxes<D> LoadBoxes(D d, const QuantizedBvh::Node& node,
                              size_t first) {
  Boxes<D> boxes;
  for (int axis = 0; axis < 3; ++axis) {
    const auto origin = hn::Set(d, node.origin[axis]);
    const auto step = hn::Set(d, node.step[axis]);
    boxes.low[axis] =
        hn::MulAdd(LoadBytes(d, node.low[axis] + first), step, origin);
    boxes.high[axis] =
        hn::MulAdd(LoadBytes(d, node.high[axis] + first), step, origin);
  }
  return boxes;
}

template <typename D>
HWY_INLINE hn::Mask<D> Overlap(D d, const Boxes<D>& boxes,
                               const Bounds& bounds) {
  const auto on = [&](int axis) HWY_ATTR {
    return hn::And(boxes.low[axis] <= hn::Set(d, bounds.high[axis]),
                   boxes.high[axis] >= hn::Set(d, bounds.low[axis]));
  };
  return hn::And(hn::And(on(0), on(1)), on(2));
}

// Tries the turned box's three axes as separating axes.
template <typename D>
HWY_INLINE hn::Mask<D> Overlap(D d, const Boxes<D>& boxes,
                               const OrientedBounds& box) {
  const auto on = [&](int i) HWY_ATTR {
    auto least = hn::Zero(d);
    auto most = hn::Zero(d);
    for (int axis = 0; axis < 3; ++axis) {
      const auto share = hn::Set(d, box.axes[i][axis]);
      const auto first = boxes.low[axis] * share;
      const auto second = boxes.high[axis] * share;
      least += hn::Min(first, second);
      most += hn::Max(first, second);
    }
    return hn::And(least <= hn::Set(d, box.bounds.high[i]),
                   most >= hn::Set(d, box.bounds.low[i]));
  };
  return hn::And(hn::And(on(0), on(1)), on(2));
}

// The slab test (Kay and Kajiya, 1986). A moving box overlaps another from the
// last time at which it enters on an axis, to the first at which it leaves.
class PathMeasure {
 public:
  // An axis with no travel gets a trace of it, and the box a trace of width, so
  // that its times are vast and never zero times infinity.
  explicit PathMeasure(const SweptBounds& swept)
      : start_(swept.start.Grown(
            kRoundingShare * max(abs(swept.start.low), abs(swept.start.high)) +
            Vec3(1e-20F))),
        slowness_(1 / Vec3(abs(swept.travel).lanes < 1e-35F
                               ? Vec3(1e-35F).lanes
                               : swept.travel.lanes)) {}

  // Whether it meets each box by the time `limit`, and when.
  template <typename D>
  HWY_INLINE hn::Mask<D> Reaches(D d, const Boxes<D>& boxes, float limit,
                                 hn::Vec<D>& enter) const {
    enter = hn::Zero(d);
    auto leave = hn::Set(d, limit);
    for (int axis = 0; axis < 3; ++axis) {
      const auto slowness = hn::Set(d, slowness_[axis]);
      const auto first =
          (boxes.low[axis] - hn::Set(d, start_.high[axis])) * slowness;
      const auto second =
          (boxes.high[axis] - hn::Set(d, start_.low[axis])) * slowness;
      enter = hn::Max(enter, hn::Min(first, second));
      leave = hn::Min(leave, hn::Max(first, second));
    }
    enter *= hn::Set(d, kSlack);
    return enter <= leave;
  }

 private:
  Bounds start_;
  Vec3 slowness_;
};

template <typename D>
HWY_INLINE hn::Vec<D> SquaredGaps(D d, const Boxes<D>& boxes,
                                  const Bounds& bounds) {
  const auto on = [&](int axis) HWY_ATTR {
    const auto apart =
        hn::Max(hn::Max(boxes.low[axis] - hn::Set(d, bounds.high[axis]),
                        hn::Set(d, bounds.low[axis]) - boxes.high[axis]),
                hn::Zero(d));
    return apart * apart;
  };
  return on(0) + on(1) + on(2);
}

struct GapMeasure {
  template <typename D>
  HWY_INLINE hn::Mask<D> Reaches(D d, const Boxes<D>& boxes, float limit,
                                 hn::Vec<D>& gap) const {
    gap = hn::Sqrt(SquaredGaps(d, boxes, bounds)) * hn::Set(d, kSlack);
    return gap <= hn::Set(d, limit);
  }

  Bounds bounds;
};

template <typename D, typename Node>
HWY_INLINE hn::Vec<D> LoadChildren(D d, const Node& node, size_t first) {
  return hn::LoadU(d, &node.children[first]);
}

template <typename D>
HWY_INLINE hn::Vec<D> LoadChildren(D d, const QuantizedBvh::Node& node,
                                   size_t first) {
  return hn::IfThenElse(
      hn::Set(d, node.first_item) == hn::Set(d, QuantizedBvh::kNoItem),
      hn::LoadU(d, &node.children[first]),
      hn::Iota(d, first) + hn::Set(d, node.first_item));
}

// Returns how many there are. It may overwrite a vector's width.
template <typename D>
HWY_INLINE size_t WriteChosen([[maybe_unused]] D d, hn::Vec<D> values,
                              hn::Mask<D> chosen, uint32_t* out) {
#if HWY_TARGET == HWY_WASM
  // Highway's Compress moves one byte at a time here.
  const auto lanes = reinterpret_cast<__u32x4>(values.raw);
  const uint32_t bits = wasm_i32x4_bitmask(chosen.raw);
  size_t count = 0;
  for (int i = 0; i < 4; ++i) {
    out[count] = lanes[i];
    count += bits >> i & 1;
  }
  return count;
#else
  hn::StoreU(hn::Compress(values, chosen), d, out);
  return hn::CountTrue(d, chosen);
#endif
}

// Writes the children in those `slots` for which test(d, boxes, first_slot)
// holds, and returns their number. It may overwrite a node's width. Each may
// get a label in its last bits.
template <typename Tree, int kLabelBits = 0, typename Node, typename Test>
HWY_INLINE size_t WriteChildren(const Node& node, uint32_t slots,
                                const Test& test, uint32_t* out,
                                uint32_t label = 0) {
  const hn::CappedTag<float, Tree::kWidth> d;
  const hn::RebindToUnsigned<decltype(d)> numbers;
  size_t count = 0;
  for (size_t first = 0; first < Tree::kWidth; first += hn::MaxLanes(d)) {
    const std::array<uint8_t, 8> bytes = {
        static_cast<uint8_t>(slots >> first),
        static_cast<uint8_t>(slots >> first >> 8)};
    const auto mask = hn::And(test(d, LoadBoxes(d, node, first), first),
                              hn::LoadMaskBits(d, bytes.data()));
    const auto children =
        hn::Or(hn::ShiftLeft<kLabelBits>(LoadChildren(numbers, node, first)),
               hn::Set(numbers, label));
    count += WriteChosen(numbers, children, hn::RebindMask(numbers, mask),
                         out + count);
  }
  return count;
}

// Writes the nodes at which a search of `region` starts, and returns their
// number.
template <typename Tree>
HWY_INLINE size_t WriteStarts(const Tree& tree, const Bounds& /*region*/,
                              uint32_t* nodes) {
  nodes[0] = tree.root();
  return tree.empty() ? 0 : 1;
}

HWY_INLINE size_t WriteStarts(const HeightGrid& grid, const Bounds& region,
                              uint32_t* nodes) {
  return grid.Cover(region, nodes);
}

// A search that no branch on what a node holds slows down. The order is breadth
// first, so the processor works on several nodes at once. With a full queue it
// is depth first, which bounds that.
template <typename Tree>
class Collector {
 public:
  // Where the first nodes go.
  uint32_t* starts() { return nodes_.data(); }

  // open(number) gives a node, and write(number, node, out) is WriteChildren.
  template <typename Open, typename Write>
  HWY_INLINE void Run(size_t start_count, const Open& open, const Write& write,
                      VisitFound visit) {
    size_t found = 0;
    for (size_t head = 0, tail = start_count; head < tail;) {
      const uint32_t number =
          tail < kMostQueued ? nodes_[head++] : nodes_[--tail];
      const auto& node = open(number);
      const size_t leaf = -static_cast<size_t>(node.is_leaf());
      const std::array<uint32_t*, 2> ends = {&nodes_[tail], &items_[found]};
      const size_t count = write(number, node, ends[leaf & 1]);
      found += count & leaf;
      tail += count & ~leaf;
      if (found + Tree::kWidth > kMostFoundAtOnce)
        visit({items_.data(), std::exchange(found, 0)});
    }
    if (found > 0) visit({items_.data(), found});
  }

 private:
  static constexpr size_t kMostQueued = 512;

  std::array<uint32_t, kMostQueued + Tree::kWidth * kMostTreeHeight> nodes_;
  std::array<uint32_t, kMostFoundAtOnce> items_;
};

// `region` holds all that passes the test.
template <typename Tree, typename Test>
HWY_INLINE void Collect(const Tree& tree, const Bounds& region,
                        const Test& test, VisitFound visit) {
  const auto open = [&](uint32_t number) -> decltype(auto) {
    tree.Prepare(number);
    return tree.Open(number);
  };
  const auto write = [&](uint32_t /*number*/, const auto& node,
                         uint32_t* out) HWY_ATTR {
    return WriteChildren<Tree>(node, node.used(), test, out);
  };
  Collector<Tree> collector;
  collector.Run(WriteStarts(tree, region, collector.starts()), open, write,
                visit);
}

// Returns a bit for each slot that is within `limit`.
template <typename Tree, typename Node, typename Measure>
HWY_INLINE uint32_t MeasureSlots(const Node& node, const Measure& measure,
                                 float limit, float* distances) {
  const hn::CappedTag<float, Tree::kWidth> d;
  uint32_t slots = 0;
  for (size_t first = 0; first < Tree::kWidth; first += hn::MaxLanes(d)) {
    hn::Vec<decltype(d)> distance;
    uint64_t bits = 0;
    hn::StoreMaskBits(
        d, measure.Reaches(d, LoadBoxes(d, node, first), limit, distance),
        reinterpret_cast<uint8_t*>(&bits));
    hn::Store(distance, d, distances + first);
    slots |= bits << first;
  }
  return slots & node.used();
}

template <typename Tree, typename Node>
HWY_INLINE void VisitLeaf(const Node& leaf, uint32_t slots,
                          const float* distances, VisitNear visit) {
  const hn::CappedTag<uint32_t, Tree::kWidth> d;
  alignas(64) std::array<uint32_t, Tree::kWidth> items;
  for (size_t first = 0; first < Tree::kWidth; first += hn::MaxLanes(d))
    hn::Store(LoadChildren(d, leaf, first), d, &items[first]);
  visit({slots, items.data(), distances});
}

// The nodes that a search from near to far has yet to open.
template <typename Tree>
class PendingNodes {
 public:
  // Takes the children in `slots`, and returns the nearest in place of keeping
  // it.
  HWY_INLINE uint32_t Add(const Tree& tree, uint32_t slots,
                          const uint32_t* children, const float* distances) {
    const auto take = [&] {
      const int slot = std::countr_zero(slots);
      tree.Prepare(children[slot]);
      return Pending{children[slot], distances[slot]};
    };
    Pending nearest = take();
    const size_t bottom = count_;
    while ((slots &= slots - 1) != 0) {
      const std::array<Pending, 2> both = {nearest, take()};
      const size_t nearer = both[1].distance < both[0].distance;
      nearest = both[nearer];
      const Pending other = both[1 - nearer];
      size_t at = count_++;
      for (; at > bottom && stack_[at - 1].distance < other.distance; --at)
        stack_[at] = stack_[at - 1];
      stack_[at] = other;
    }
    return nearest.node;
  }

  // Returns false if none is left within `limit`.
  HWY_INLINE bool Next(float limit, uint32_t& node) {
    while (count_ > 0) {
      node = stack_[--count_].node;
      if (stack_[count_].distance <= limit) return true;
    }
    return false;
  }

 private:
  struct Pending {
    uint32_t node;
    float distance;
  };

  size_t count_ = 0;
  std::array<Pending, Tree::kWidth * kMostTreeHeight> stack_;
};

// Depth first, and the nearest child first.
template <typename Tree, typename Measure>
HWY_INLINE void VisitNearest(const Tree& tree, const Measure& measure,
                             const float& limit, VisitNear visit) {
  if (tree.empty()) return;
  PendingNodes<Tree> pending;
  for (uint32_t number = tree.root();;) {
    const auto& node = tree.Open(number);
    alignas(64) std::array<float, Tree::kWidth> distances;
    const uint32_t slots =
        MeasureSlots<Tree>(node, measure, limit, distances.data());
    if (slots != 0 && !node.is_leaf()) {
      number = pending.Add(tree, slots, node.children.data(), distances.data());
      continue;
    }
    if (slots != 0) VisitLeaf<Tree>(node, slots, distances.data(), visit);
    if (!pending.Next(limit, number)) return;
  }
}

template <typename Tree>
HWY_FLATTEN void InBounds(const Tree& tree, const Bounds& bounds,
                          VisitFound visit) {
  const auto test = [bounds](auto d, const auto& boxes, size_t /*first*/)
                        HWY_ATTR { return Overlap(d, boxes, bounds); };
  Collect(tree, bounds, test, visit);
}

// The probes share one queue, in which each node is labelled with its probe.
HWY_FLATTEN void InProbes(const Bvh& tree, std::span<const Bvh::Probe> probes,
                          VisitFound visit) {
  const auto open = [&](uint32_t number) -> const Bvh::Node& {
    return tree.Open(Bvh::ItemIn(number));
  };
  const auto write = [&](uint32_t number, const Bvh::Node& node,
                         uint32_t* out) HWY_ATTR {
    const Bvh::Probe& probe = probes[Bvh::ProbeIn(number)];
    const auto test = [&](auto d, const auto& boxes, size_t /*first*/)
                          HWY_ATTR { return Overlap(d, boxes, probe.bounds); };
    return WriteChildren<Bvh, Bvh::kProbeBits>(
        node, probe.Wants(node.tags) ? node.used() : 0, test, out,
        Bvh::ProbeIn(number));
  };
  Collector<Bvh> collector;
  for (uint32_t i = 0; i < probes.size(); ++i)
    collector.starts()[i] = tree.root() << Bvh::kProbeBits | i;
  collector.Run(probes.size(), open, write, visit);
}

template <typename Tree>
HWY_FLATTEN void InRounded(const Tree& tree, const RoundedBounds& rounded,
                           VisitFound visit) {
  const float most = Square(rounded.radius / kSlack);
  const auto test =
      [core = rounded.core, most](auto d, const auto& boxes, size_t /*first*/)
          HWY_ATTR { return SquaredGaps(d, boxes, core) <= hn::Set(d, most); };
  Collect(tree, rounded.core.Grown(rounded.radius), test, visit);
}

template <typename Tree>
HWY_FLATTEN void InPath(const Tree& tree, const SweptBounds& swept,
                        VisitFound visit) {
  const PathMeasure path(swept);
  const auto test = [&](auto d, const auto& boxes, size_t /*first*/) HWY_ATTR {
    hn::Vec<decltype(d)> enter;
    return path.Reaches(d, boxes, 1, enter);
  };
  Collect(tree, swept.Total(), test, visit);
}

template <typename Tree>
HWY_FLATTEN void InBoth(const Tree& tree, const Bounds& bounds,
                        const OrientedBounds& box, VisitFound visit) {
  const auto test = [&](auto d, const auto& boxes, size_t /*first*/) HWY_ATTR {
    return hn::And(Overlap(d, boxes, bounds), Overlap(d, boxes, box));
  };
  Collect(tree, bounds, test, visit);
}

template <typename Tree>
HWY_FLATTEN void CastBox(const Tree& tree, const SweptBounds& swept,
                         const float& limit, VisitNear visit) {
  VisitNearest(tree, PathMeasure(swept), limit, visit);
}

template <typename Tree>
HWY_FLATTEN void Nearest(const Tree& tree, const Bounds& bounds,
                         const float& limit, VisitNear visit) {
  VisitNearest(tree, GapMeasure{bounds}, limit, visit);
}

template <typename Tree>
constexpr TreeSearches<Tree> kSearches = {&InBounds<Tree>, &InRounded<Tree>,
                                          &InPath<Tree>,   &InBoth<Tree>,
                                          &CastBox<Tree>,  &Nearest<Tree>};

const auto* GetBvhSearches() { return &kSearches<Bvh>; }
const auto* GetQuantizedSearches() { return &kSearches<QuantizedBvh>; }
const auto* GetGridSearches() { return &kSearches<HeightGrid>; }

}  // namespace
}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace physd::internal {

HWY_EXPORT(InProbes);
HWY_EXPORT(GetBvhSearches);
HWY_EXPORT(GetQuantizedSearches);
HWY_EXPORT(GetGridSearches);

void Bvh::FindOverlaps(std::span<const Probe> probes, VisitFound visit) const {
  PHYSD_ASSERT(probes.size() <= kMostProbes);
  if (!empty()) HWY_DYNAMIC_DISPATCH(InProbes)(*this, probes, visit);
}

template <>
const TreeSearches<Bvh>& TreeSearches<Bvh>::Best() {
  return *HWY_DYNAMIC_DISPATCH(GetBvhSearches)();
}

template <>
const TreeSearches<QuantizedBvh>& TreeSearches<QuantizedBvh>::Best() {
  return *HWY_DYNAMIC_DISPATCH(GetQuantizedSearches)();
}

template <>
const TreeSearches<HeightGrid>& TreeSearches<HeightGrid>::Best() {
  return *HWY_DYNAMIC_DISPATCH(GetGridSearches)();
}

}  // namespace physd::internal
#endif
