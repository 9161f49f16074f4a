#ifndef PHYSD_CORE_NARROW_PHASE_BOX_AXES_H_
#define PHYSD_CORE_NARROW_PHASE_BOX_AXES_H_

#include "core/math/linear.h"
#include "core/shapes/convex.h"

namespace physd::internal {

struct SeparatingAxis {
  // From a to b.
  Vec3 normal;
  // Exact for boxes that overlap, and a lower bound otherwise.
  float distance;
};

// The best of two boxes' fifteen separating axes, or the first whose distance
// exceeds `limit`. Faces win near ties, so that resting boxes keep one normal.
SeparatingAxis FindBoxAxis(const Convex& a, const Convex& b, float limit);

}  // namespace physd::internal

#endif  // PHYSD_CORE_NARROW_PHASE_BOX_AXES_H_
