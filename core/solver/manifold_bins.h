#ifndef PHYSD_CORE_SOLVER_MANIFOLD_BINS_H_
#define PHYSD_CORE_SOLVER_MANIFOLD_BINS_H_

#include <array>
#include <cstdint>
#include <vector>

#include "core/narrow_phase/manifold.h"
#include "core/state/colors.h"

namespace physd::internal {

// The manifolds to solve in this step, by colour and by how many points they
// have, so that those in a block are alike.
struct ManifoldBins {
  static constexpr int kSizes = 3;

  void Add(Manifold& manifold) {
    const int size = manifold.point_count > 2 ? 0 : 3 - manifold.point_count;
    lists[manifold.color][size].push_back(&manifold);
    colors |= uint64_t{1} << manifold.color;
    features |= manifold.features;
    ++count;
  }

  uint64_t colors = 0;
  uint8_t features = 0;
  size_t count = 0;
  std::array<std::array<std::vector<Manifold*>, kSizes>, kColorCount> lists;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_SOLVER_MANIFOLD_BINS_H_
