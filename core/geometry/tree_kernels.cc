// The searches of tree_searches.h. A slot's test uses no other lane, so the
// width of the vectors changes no result.
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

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

// A bit for each slot in use for which test(d, boxes, first_slot) holds.
template <typename Tree, typename Node, typename Test>
HWY_INLINE uint32_t SlotsWhere(const Node& node, const Test& test) {
  const hn::CappedTag<float, Tree::kWidth> d;
  uint32_t slots = 0;
  for (size_t first = 0; first < Tree::kWidth; first += hn::MaxLanes(d)) {
    std::array<uint8_t, 8> bytes = {};
    hn::StoreMaskBits(d, test(d, LoadBoxes(d, node, first), first),
                      bytes.data());
    slots |= (bytes[0] | bytes[1] << 8) << first;
  }
  return slots & node.used();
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

struct GapMeasure {
  template <typename D>
  HWY_INLINE hn::Mask<D> Reaches(D d, const Boxes<D>& boxes, float limit,
                                 hn::Vec<D>& gap) const {
    auto squared = hn::Zero(d);
    for (int axis = 0; axis < 3; ++axis) {
      const auto apart =
          hn::Max(hn::Max(boxes.low[axis] - hn::Set(d, bounds.high[axis]),
                          hn::Set(d, bounds.low[axis]) - boxes.high[axis]),
                  hn::Zero(d));
      squared += apart * apart;
    }
    gap = hn::Sqrt(squared) * hn::Set(d, kSlack);
    return gap <= hn::Set(d, limit);
  }

  Bounds bounds;
};

// Depth first, with the children of a node in the order of their slots.
template <typename Tree, typename Test>
HWY_INLINE void Collect(const Tree& tree, const Test& test,
                        std::vector<uint32_t>& found) {
  if (tree.empty()) return;
  std::array<uint32_t, Tree::kWidth * kMostTreeHeight> stack;
  stack[0] = tree.root();
  for (size_t count = 1; count > 0;) {
    const auto& node = tree.Open(stack[--count]);
    uint32_t slots = SlotsWhere<Tree>(node, test);
    if (node.is_leaf()) {
      for (; slots != 0; slots &= slots - 1)
        found.push_back(node.children[std::countr_zero(slots)]);
    }
    for (; slots != 0; slots &= slots - 1) {
      stack[count] = node.children[std::countr_zero(slots)];
      tree.Prepare(stack[count++]);
    }
  }
}

// Depth first, and the nearest child first.
template <typename Tree, typename Measure>
HWY_INLINE void VisitNearest(const Tree& tree, const Measure& measure,
                             const float& limit, VisitNear visit) {
  struct Pending {
    uint32_t node;
    float distance;
  };
  if (tree.empty()) return;
  std::array<Pending, Tree::kWidth * kMostTreeHeight> stack;
  stack[0] = {tree.root(), 0};
  for (size_t count = 1; count > 0;) {
    if (stack[--count].distance > limit) continue;
    const auto& node = tree.Open(stack[count].node);
    alignas(64) std::array<float, Tree::kWidth> distances;
    uint32_t slots = SlotsWhere<Tree>(
        node, [&](auto d, const auto& boxes, size_t first) HWY_ATTR {
          hn::Vec<decltype(d)> distance;
          const auto reached = measure.Reaches(d, boxes, limit, distance);
          hn::Store(distance, d, &distances[first]);
          return reached;
        });
    if (slots != 0 && node.is_leaf()) {
      visit({slots, node.children.data(), distances.data()});
      continue;
    }
    for (const size_t bottom = count; slots != 0; slots &= slots - 1) {
      const int slot = std::countr_zero(slots);
      const Pending child = {node.children[slot], distances[slot]};
      tree.Prepare(child.node);
      size_t at = count++;
      for (; at > bottom && stack[at - 1].distance < child.distance; --at)
        stack[at] = stack[at - 1];
      stack[at] = child;
    }
  }
}

template <typename Tree>
HWY_FLATTEN void InBounds(const Tree& tree, const Bounds& bounds,
                          std::vector<uint32_t>& found) {
  const auto test = [bounds](auto d, const auto& boxes, size_t /*first*/)
                        HWY_ATTR { return Overlap(d, boxes, bounds); };
  Collect(tree, test, found);
}

template <typename Tree>
HWY_FLATTEN void InPath(const Tree& tree, const SweptBounds& swept,
                        std::vector<uint32_t>& found) {
  const PathMeasure path(swept);
  const auto test = [&](auto d, const auto& boxes, size_t /*first*/) HWY_ATTR {
    hn::Vec<decltype(d)> enter;
    return path.Reaches(d, boxes, 1, enter);
  };
  Collect(tree, test, found);
}

template <typename Tree>
HWY_FLATTEN void InBoth(const Tree& tree, const Bounds& bounds,
                        const OrientedBounds& box,
                        std::vector<uint32_t>& found) {
  const auto test = [&](auto d, const auto& boxes, size_t /*first*/) HWY_ATTR {
    return hn::And(Overlap(d, boxes, bounds), Overlap(d, boxes, box));
  };
  Collect(tree, test, found);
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
constexpr TreeSearches<Tree> kSearches = {&InBounds<Tree>, &InPath<Tree>,
                                          &InBoth<Tree>, &CastBox<Tree>,
                                          &Nearest<Tree>};

const auto* GetBvhSearches() { return &kSearches<Bvh>; }
const auto* GetQuantizedSearches() { return &kSearches<QuantizedBvh>; }
const auto* GetGridSearches() { return &kSearches<HeightGrid>; }

}  // namespace
}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace physd::internal {

HWY_EXPORT(GetBvhSearches);
HWY_EXPORT(GetQuantizedSearches);
HWY_EXPORT(GetGridSearches);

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
