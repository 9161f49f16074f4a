// Rotations from plain arithmetic: libm's trigonometry differs between
// machines.
#ifndef PHYSD_CORE_MATH_ROTATION_H_
#define PHYSD_CORE_MATH_ROTATION_H_

#include <cmath>
#include <utility>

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

// The angle of the point (x, y), from -pi to pi.
inline float ArcTangent(float y, float x) {
  const float size = std::sqrt(x * x + y * y);
  if (!(size > 0)) return 0;
  const float right =
      0.5F *
      VectorFromRotation(Quat(std::abs(x) / size, {std::abs(y) / size, 0, 0}))
          .x();
  return SignOf(y) * (x < 0 ? static_cast<float>(kPi) - right : right);
}

// Of two unit vectors.
inline float AngleBetween(Vec3 a, Vec3 b) {
  return 2 * ArcTangent(length(a - b), length(a + b));
}

// The part of a rotation that is about the unit `axis`, from -pi to pi.
inline float TwistAbout(Quat rotation, Vec3 axis) {
  return 2 * ArcTangent(SignOf(rotation.w()) * dot(VectorPart(rotation), axis),
                        std::abs(rotation.w()));
}

// The same angle, within half a turn of zero.
inline double WrapAngle(double angle) {
  return angle - 2 * kPi * std::round(angle / (2 * kPi));
}

// The cosine and the sine.
inline std::pair<float, float> CosineAndSine(float angle) {
  const Quat turn = RotationFromVector(Vec3(2 * angle, 0, 0));
  return {turn.w(), turn.lanes[0]};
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
