#include "core/state/motion.h"

#include "core/math/symmetric.h"

namespace physd::internal {

namespace {

// Floats cannot turn a matrix whose moments differ too much. So a needle's
// least moment is raised, and an infinite one is merely far above the others.
Vec3 BoundedInertia(Vec3 inverse) {
  constexpr float kWidestRatio = 1e5F;
  const Int4 finite = inverse.lanes > 0;
  const float least =
      MinComponent(Vec3(finite ? inverse.lanes : Vec3(kHuge).lanes));
  return 1.0F / Vec3(finite ? min(inverse, Vec3(kWidestRatio * least)).lanes
                            : Vec3(least / kWidestRatio).lanes);
}

Mat3 WorldInverseInertia(const Body& body, float least_share) {
  Vec3 inverse = body.inverse_inertia;
  if (least_share > 0 && MinComponent(inverse) > 0)
    inverse = min(inverse, Vec3(MinComponent(inverse) / least_share));
  if (inverse.x() == inverse.y() && inverse.x() == inverse.z()) {
    const Vec3 free = inverse * body.free_angular();
    return {free * UnitAlong(0), free * UnitAlong(1), free * UnitAlong(2)};
  }
  const Mat3 axes = mat3_cast(body.rotation * body.inertia_rotation);
  if (body.free_angular() == Vec3(1)) return RotateDiagonal(axes, inverse);
  // A lock takes torque, so it is the inertia that is cut down to the free
  // axes, and not its inverse.
  const Vec3 free = body.free_angular();
  if (dot(free, free) == 1 && MinComponent(inverse) > 0) {
    const Vec3 local = free * axes;
    const Vec3 only = free / dot(local, local * (1.0F / inverse));
    return {only * UnitAlong(0), only * UnitAlong(1), only * UnitAlong(2)};
  }
  return InverseOnAxes(RotateDiagonal(axes, BoundedInertia(inverse)), free);
}

}  // namespace

InverseMass InverseMass::Of(const Body& body, float least_share) {
  const Mat3 inverse = WorldInverseInertia(body, least_share);
  return {body.inverse_mass * body.free_linear(),
          inverse[0].x(),
          inverse[1].y(),
          inverse[2].z(),
          inverse[0].y(),
          inverse[0].z(),
          inverse[1].z()};
}

}  // namespace physd::internal
