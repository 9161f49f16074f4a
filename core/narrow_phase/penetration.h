#ifndef PHYSD_CORE_NARROW_PHASE_PENETRATION_H_
#define PHYSD_CORE_NARROW_PHASE_PENETRATION_H_

#include "core/narrow_phase/separation.h"
#include "core/narrow_phase/simplex.h"

namespace physd::internal {

// These take cores that overlap or nearly do, and ignore the radii.

// The expanding polytope algorithm (van den Bergen, 2001), from the simplex
// that FindNearest left.
Separation FindPenetration(const Difference& difference, Simplex simplex,
                           float tolerance);

// For planar shapes, where an edge's normal is always the way out.
Separation FindPlanarPenetration(const Convex& a, const Convex& b);

}  // namespace physd::internal

#endif  // PHYSD_CORE_NARROW_PHASE_PENETRATION_H_
