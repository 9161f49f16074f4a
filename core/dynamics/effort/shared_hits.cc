#include "core/dynamics/effort/shared_hits.h"

#include <cmath>
#include <tuple>

#include "core/base/sort.h"
#include "core/base/tolerances.h"

namespace physd::internal {

namespace {

// Speeds that differ by less than this share are equal.
constexpr float kSpeedShare = 0.1F;

}  // namespace

// Ghosts are found after the hits, so they are left out only here.
void SharedHits::ListSides(const State& state, std::span<const NewHit> hits) {
  sides_.clear();
  for (const NewHit& hit : hits) {
    if (hit.manifold->IsGhost()) continue;
    sides_.push_back({hit.body_b, hit.body_a, hit.seconds, hit.speed});
    if (state.bodies[hit.body_a].dynamic())
      sides_.push_back({hit.body_a, hit.body_b, hit.seconds, hit.speed});
  }
  Sort(sides_, {}, [](const Side& side) {
    return std::tuple(side.body, side.seconds, side.speed, side.other);
  });
}

// The later must have all but arrived when the earlier does. Unequal speeds
// mean that the body tumbles, and then nobody could tell a kick from its
// bounce.
bool SharedHits::AreShared(const Side& earlier, const Side& later,
                           float length_unit) {
  return earlier.body == later.body &&
         (later.seconds - earlier.seconds) * later.speed <
             kSharedHitGap * length_unit &&
         std::abs(later.speed - earlier.speed) < kSpeedShare * later.speed;
}

std::span<const uint32_t> SharedHits::Find(const State& state,
                                           std::span<const NewHit> hits) {
  ListSides(state, hits);
  bodies_.clear();
  for (size_t i = 1; i < sides_.size(); ++i) {
    const Side& earlier = sides_[i - 1];
    const Side& later = sides_[i];
    if (!AreShared(earlier, later, state.tuning.length_unit)) continue;
    for (const uint32_t body : {later.body, earlier.other, later.other}) {
      if (state.bodies[body].dynamic()) bodies_.push_back(body);
    }
  }
  return bodies_;
}

}  // namespace physd::internal
