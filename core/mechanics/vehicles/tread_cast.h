// Drops a wheel onto a mesh in closed form. GJK would take ten times as long,
// since it converges slowly on a cylinder's round side.
#ifndef PHYSD_CORE_MECHANICS_VEHICLES_TREAD_CAST_H_
#define PHYSD_CORE_MECHANICS_VEHICLES_TREAD_CAST_H_

#include <optional>

#include "core/queries/probes.h"

namespace physd::internal {

// A cylinder about the origin.
struct Tread {
  // Of unit length, and square to each other.
  Vec3 up;
  Vec3 axle;
  float radius;
  float half_width;
};

// Moves it down by at most `limit`, onto a mesh of triangles. The distance is
// not positive if it starts against the mesh.
std::optional<ProbeHit> CastTread(const Tread& tread, float limit,
                                  const PlacedShape& ground);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_VEHICLES_TREAD_CAST_H_
