#ifndef PHYSD_CORE_NARROW_PHASE_SEPARATION_H_
#define PHYSD_CORE_NARROW_PHASE_SEPARATION_H_

#include "core/math/linear.h"
#include "core/shapes/convex.h"

namespace physd::internal {

// How two convex shapes lie: the shortest way apart, or the gap.
struct Separation {
  Vec3 PointOnA() const { return point - normal * distance; }

  // From a to b.
  Vec3 normal;
  // Negative when they overlap.
  float distance;
  // On b.
  Vec3 point;
};

// Past `limit`, the distance may be only a lower bound along the normal. `hint`
// is an earlier normal of the pair, or zero.
Separation FindSeparation(const Convex& a, const Convex& b, float limit = kHuge,
                          const Vec3& hint = Vec3(0));

}  // namespace physd::internal

#endif  // PHYSD_CORE_NARROW_PHASE_SEPARATION_H_
