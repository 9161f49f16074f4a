// Rotations from plain arithmetic: libm's trigonometry differs between
// machines.
#ifndef PHYSD_CORE_MATH_ROTATION_H_
#define PHYSD_CORE_MATH_ROTATION_H_

#include "core/math/linear.h"

namespace physd::internal {

// The rotation about `turn` by its length.
Quat RotationFromVector(const Vec3& turn);

// The inverse of RotationFromVector, for angles up to a whole turn. It goes the
// long way round if `rotation.w` is negative.
Vec3 VectorFromRotation(const Quat& rotation);

// Up to the rounding of a file that was saved with few digits.
inline bool IsAboutZ(const Quat& rotation) {
  return std::abs(rotation.x) + std::abs(rotation.y) < 1e-4F;
}

// How far `rotation` moves `point`. Exactly zero for no rotation.
inline Vec3 Displacement(const Quat& rotation, const Vec3& point) {
  const Vec3 twice = 2.0F * cross(VectorPart(rotation), point);
  return rotation.w * twice + cross(VectorPart(rotation), twice);
}

// Keeps the precision of a long arm, although the rotation has less.
inline DVec3 Rotate(const Quat& rotation, const DVec3& point) {
  return point == DVec3(0) ? point : normalize(DQuat(rotation)) * point;
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_MATH_ROTATION_H_
