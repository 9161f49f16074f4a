// A flat body that rests on a much larger round one, as a crate on a planet.
//
// When it tilts by an angle t, the point of contact rolls by R t. A point that
// stays put for a step lags behind that, and the lag feeds the rocking energy.
// So the point is put ahead, which damps the rocking. On a very large radius
// the rocking is too quick for a step to follow at all, and the point becomes
// the small flat spot that real bodies press into each other, on which the body
// can rest. Until it lies there, its corners meet such a support much as they
// would a plane.
#ifndef PHYSD_CORE_COLLISION_CURVED_SUPPORT_H_
#define PHYSD_CORE_COLLISION_CURVED_SUPPORT_H_

#include "core/geometry/clipping.h"
#include "core/geometry/time_of_impact.h"

namespace physd::internal {

// Returns whether it has changed the patch, which then depends on the
// velocities.
bool FollowCurvedSupport(const Convex& a, const Convex& b,
                         const PairMotion& motion, float length_unit,
                         Patch& patch);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_CURVED_SUPPORT_H_
