// Rotations from plain arithmetic: libm's trigonometry differs between
// machines.
#ifndef PHYSD_CORE_MATH_ROTATION_H_
#define PHYSD_CORE_MATH_ROTATION_H_

#include "core/math/linear.h"

namespace physd::internal {

// The rotation about `turn` by its length.
Quat RotationFromVector(Vec3 turn);

// The inverse of RotationFromVector, for angles up to a whole turn. It goes the
// long way round if `rotation.w` is negative.
Vec3 VectorFromRotation(Quat rotation);
// The same, the short way round.
inline Vec3 ShortestTurn(Quat rotation) {
  return VectorFromRotation(rotation.w() < 0 ? -rotation : rotation);
}

// Up to the rounding of a file that was saved with few digits.
inline bool IsAboutZ(Quat rotation) {
  return dot(abs(VectorPart(rotation)), {1, 1, 0}) < 1e-4F;
}

// Up to the rounding of normalising it.
inline bool IsUnit(Quat rotation) {
  return std::abs(dot(rotation, rotation) - 1) < 1e-5F;
}

// Keeps the precision of a long arm, although the rotation has less.
inline DVec3 Rotate(Quat rotation, const DVec3& point) {
  return point == DVec3(0) ? point : normalize(rotation.Precise()) * point;
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_MATH_ROTATION_H_
