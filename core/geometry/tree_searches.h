// Searches of a wide tree of boxes, which test all of a node's slots at once.
// They find the same items in the same order on every SIMD target.
#ifndef PHYSD_CORE_GEOMETRY_TREE_SEARCHES_H_
#define PHYSD_CORE_GEOMETRY_TREE_SEARCHES_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "core/math/bounds.h"
#include "core/math/mat3.h"

namespace physd::internal {

class Bvh;
class HeightGrid;
class QuantizedBvh;

// What a search's stack has room for.
inline constexpr size_t kMostTreeHeight = 36;

// The points p for which p * axes lies in `bounds`.
struct OrientedBounds {
  Mat3 axes;
  Bounds bounds;
};

// The points within `radius` of a box.
struct RoundedBounds {
  Bounds core;
  float radius;
};

// The items of one leaf that a search has reached.
struct NearItems {
  // Calls visit(item, distance), nearest first, while the distance is at most
  // `limit`, which `visit` may lower.
  template <typename Visit>
  void ForEach(const float& limit, Visit visit) const {
    for (uint32_t left = slots; left != 0;) {
      int nearest = std::countr_zero(left);
      for (uint32_t rest = left & (left - 1); rest != 0; rest &= rest - 1) {
        const int slot = std::countr_zero(rest);
        nearest = distances[slot] < distances[nearest] ? slot : nearest;
      }
      if (distances[nearest] > limit) return;
      left ^= 1U << nearest;
      visit(items[nearest], distances[nearest]);
    }
  }

  // A bit for each entry of the two arrays that counts.
  uint32_t slots;
  const uint32_t* items;
  // To the items' boxes.
  const float* distances;
};

// Some of the items that a search has found. There may be several such calls.
inline constexpr size_t kMostFoundAtOnce = 256;
using VisitFound = absl::FunctionRef<void(std::span<const uint32_t>)>;
using VisitNear = absl::FunctionRef<void(const NearItems&)>;

// For a Bvh, a QuantizedBvh or a HeightGrid.
template <typename Tree>
struct TreeSearches {
  // For the widest vectors that this processor has.
  static const TreeSearches& Best();

  // These find the items whose boxes meet a region.
  void (*in_bounds)(const Tree&, const Bounds&, VisitFound);
  void (*in_rounded)(const Tree&, const RoundedBounds&, VisitFound);
  void (*in_path)(const Tree&, const SweptBounds&, VisitFound);
  void (*in_both)(const Tree&, const Bounds&, const OrientedBounds&,
                  VisitFound);

  // These visit the leaves, roughly nearest first, that have items within
  // `limit`, which the visitor may lower. A cast's distances are shares of its
  // travel, and may exceed 1. The other's are gaps between boxes.
  void (*cast)(const Tree&, const SweptBounds&, const float& limit, VisitNear);
  void (*nearest)(const Tree&, const Bounds&, const float& limit, VisitNear);
};

template <>
const TreeSearches<Bvh>& TreeSearches<Bvh>::Best();
template <>
const TreeSearches<QuantizedBvh>& TreeSearches<QuantizedBvh>::Best();
template <>
const TreeSearches<HeightGrid>& TreeSearches<HeightGrid>::Best();

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_TREE_SEARCHES_H_
