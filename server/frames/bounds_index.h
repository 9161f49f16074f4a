#ifndef PHYSD_SERVER_FRAMES_BOUNDS_INDEX_H_
#define PHYSD_SERVER_FRAMES_BOUNDS_INDEX_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "physd/world.h"

namespace physd::server {

// Finds the boxes that may reach a region. It is made anew in each tick, so it
// is cheap to build, and it finds boxes in the order in which they were given.
//
// Each axis is cut into slabs. For each slab there are two sets of boxes, as
// bits: those that start in or before it, and those that end in or after it. A
// search is the intersection of six sets, which takes 64 boxes at a time.
class BoundsIndex {
 public:
  explicit BoundsIndex(std::span<const ColliderBounds> boxes);

  // Visits the place of each box that reaches `low` to `high`, and of some
  // more.
  template <typename Visit>
  void ForEachNear(const Vector3& low, const Vector3& high, Visit visit) const {
    const std::array<const uint64_t*, 6> sets = SetsFor(low, high);
    for (size_t word = 0; word < words_; ++word) {
      uint64_t bits = sets[0][word] & sets[1][word] & sets[2][word] &
                      sets[3][word] & sets[4][word] & sets[5][word];
      for (; bits != 0; bits &= bits - 1)
        visit(64 * word + std::countr_zero(bits));
    }
  }

 private:
  static constexpr size_t kSlabs = 32;

  struct Axis {
    // The first and last slabs have no end.
    size_t SlabOf(double coordinate) const;

    double origin = 0;
    double slabs_per_unit = 0;
    // By slab, and then by word.
    std::vector<uint64_t> started;
    std::vector<uint64_t> unended;
  };

  Axis Divide(std::span<const ColliderBounds> boxes,
              double Vector3::* coordinate) const;
  std::array<const uint64_t*, 6> SetsFor(const Vector3& low,
                                         const Vector3& high) const;

  size_t words_;
  std::array<Axis, 3> axes_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_BOUNDS_INDEX_H_
