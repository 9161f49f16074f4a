// One ray against one shape. The ray starts at the origin.
#ifndef PHYSD_CORE_QUERIES_RAYS_H_
#define PHYSD_CORE_QUERIES_RAYS_H_

#include <optional>

#include "core/geometry/shape_data.h"
#include "core/queries/probes.h"

namespace physd::internal {

// Along the unit `direction`, by at most `limit`. A ray that starts inside a
// solid hits it at once.
std::optional<ProbeHit> CastRay(Vec3 direction, float limit,
                                const PlacedShape& shape);

}  // namespace physd::internal

#endif  // PHYSD_CORE_QUERIES_RAYS_H_
