// One hit between two bodies, outside the solver: Newton's restitution along
// the normal, and then Coulomb's friction against the slide that is left.
#ifndef PHYSD_CORE_STATE_IMPACT_H_
#define PHYSD_CORE_STATE_IMPACT_H_

#include <algorithm>

#include "core/math/linear.h"

namespace physd::internal {

struct ImpactPoint {
  // From body a to body b.
  Vec3 normal;
  float approach_speed;
  float restitution;
  float friction;
};

// Returns the impulse along the normal. At the point, velocity() is that of b
// relative to a, response(direction) is its change for a unit impulse along
// the direction, and push(impulse) gives an impulse to b and the opposite to a.
float ApplyImpact(const ImpactPoint& point, auto velocity, auto response,
                  auto push) {
  const auto mass_along = [&](Vec3 direction) {
    const float inverse = response(direction);
    return inverse > 0 ? 1 / inverse : 0;
  };
  const float impulse =
      (1 + point.restitution) * point.approach_speed * mass_along(point.normal);
  push(point.normal * impulse);
  const Vec3 slide = Across(velocity(), point.normal);
  const Vec3 along = NormalizeOr(slide, Vec3(0));
  push(along *
       -std::min(point.friction * impulse, length(slide) * mass_along(along)));
  return impulse;
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_IMPACT_H_
