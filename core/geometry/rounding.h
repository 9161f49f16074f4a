// Polytopes with rounded edges. Such a shape is a smaller core with a radius.
#ifndef PHYSD_CORE_GEOMETRY_ROUNDING_H_
#define PHYSD_CORE_GEOMETRY_ROUNDING_H_

#include <optional>

#include "core/geometry/mass.h"
#include "core/geometry/polytope.h"

namespace physd::internal {

// Moves every face inwards by `radius`, which must be less than its distance
// from `center`. Returns nothing if what is left is flat.
std::optional<Polytope> Shrink(const Polytope& polytope, Vec3 center,
                               float radius, bool planar);

// `sharp` is of the polytope before it was shrunk to `core`. The volume is
// exact, and the rest is that of the sharp polytope, scaled down to that
// volume.
MassMoments RoundedMoments(const MassMoments& sharp, const Polytope& core,
                           double radius, bool planar);

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_ROUNDING_H_
