#ifndef PHYSD_CORE_STATE_MANIFOLD_BINS_H_
#define PHYSD_CORE_STATE_MANIFOLD_BINS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/arena.h"
#include "core/state/colors.h"
#include "core/state/manifold.h"
#include "core/state/strain.h"

namespace physd::internal {

// A manifold, with enough to schedule it unread.
struct ListedManifold {
  // Whether side a cannot be pushed.
  bool ground() const { return color >= kFirstGroundColor; }

  Manifold* manifold;
  // Its solver bodies in this step.
  uint32_t slot_a : 31;
  uint32_t touching : 1;
  uint32_t slot_b : 26;
  uint32_t color : 6;
};

// Whether a hit may travel through it: see hit_chains.h. Bodies that are less
// bouncy end up much as the solver's one lump does.
inline bool PassesHitsOn(const Manifold& manifold) {
  return (manifold.flags & Manifold::kBounces) &&
         manifold.color < kFirstGroundColor &&
         manifold.restitution >= kLeastChainRestitution;
}

// The manifolds to solve in this step, by colour and by how many points they
// have, so that those in a block are alike.
struct ManifoldBins {
  static constexpr int kSizes = 3;
  // A bit of `flags` beside those of Manifold: one body dominates another.
  static constexpr uint16_t kDominance = 256;

  // The lists of this step lie in `of_step`.
  void Begin(Arena& of_step) { arena = strains.arena = &of_step; }

  void Add(Manifold& manifold, uint32_t slot_a, uint32_t slot_b) {
    const int size = manifold.point_count > 2 ? 0 : 3 - manifold.point_count;
    lists[manifold.color][size].Add(
        {&manifold, slot_a, manifold.touching, slot_b, manifold.color}, *arena);
    colors |= uint64_t{1} << manifold.color;
    flags |= manifold.flags | (manifold.dominance != 0 ? kDominance : 0);
    ++count;
  }

  Arena* arena = nullptr;
  Strains strains;
  // Contacts at which a chain of hits may start.
  std::vector<uint32_t> hits;
  uint64_t colors = 0;
  uint16_t flags = 0;
  size_t count = 0;
  std::array<std::array<ArenaList<ListedManifold>, kSizes>, kColorCount> lists;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_MANIFOLD_BINS_H_
