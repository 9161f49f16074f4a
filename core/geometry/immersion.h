// The part of a shape that lies inside some half-spaces, after Erin Catto's
// "Exact Buoyancy for Polyhedra" (2006).
#ifndef PHYSD_CORE_GEOMETRY_IMMERSION_H_
#define PHYSD_CORE_GEOMETRY_IMMERSION_H_

#include <span>

#include "core/geometry/shape_data.h"

namespace physd::internal {

// The points x with dot(normal, x) <= level.
struct HalfSpace {
  Vec3 normal;
  float level;
};

struct Immersion {
  float volume = 0;
  Vec3 centroid{0};
  // Of the cut that the last half-space makes.
  float cut_area = 0;
};

// All in the frame in which the shape is placed.
Immersion Immerse(const PlacedShape& placed, std::span<const HalfSpace> spaces);

// The farthest that the shape reaches along the unit `direction`. For a mesh it
// is that of its own bounds.
float ExtentAlong(const PlacedShape& placed, Vec3 direction);

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_IMMERSION_H_
