// One query against one shape. The query's own position is the origin.
#ifndef PHYSD_CORE_QUERIES_PROBES_H_
#define PHYSD_CORE_QUERIES_PROBES_H_

#include <cstdint>
#include <optional>

#include "core/geometry/shape_data.h"

namespace physd::internal {

struct ProbeHit {
  float distance;
  // On the shape, and pointing out of it.
  DVec3 point;
  Vec3 normal;
  uint32_t element = 0;
};

// Moves `probe` along the unit `direction`, by at most `limit`. A point with no
// radius counts as a ray, for which CastRay is faster.
std::optional<ProbeHit> CastProbe(const Convex& probe, Vec3 direction,
                                  float limit, const PlacedShape& shape);

// The nearest or deepest point, if the gap is at most `limit`.
std::optional<ProbeHit> MeasureProbe(const Convex& probe, float limit,
                                     const PlacedShape& shape);

}  // namespace physd::internal

#endif  // PHYSD_CORE_QUERIES_PROBES_H_
