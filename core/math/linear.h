// Vectors and rotations. Work near a body is in float; world positions are in
// double.

#ifndef PHYSD_CORE_MATH_LINEAR_H_
#define PHYSD_CORE_MATH_LINEAR_H_

#include <algorithm>
#include <cmath>
#include <glm/geometric.hpp>
#include <limits>

#include "core/math/mat3.h"
#include "core/math/quat.h"
#include "core/math/vec3.h"
#include "physd/vector.h"

namespace physd::internal {

inline constexpr float kHuge = std::numeric_limits<float>::max();
inline constexpr double kPi = 3.14159265358979323846;

inline float Square(float x) { return x * x; }
inline float LengthSquared(Vec3 v) { return dot(v, v); }
inline float MinComponent(Vec3 v) {
  return std::min(std::min(v.x(), v.y()), v.z());
}
inline float MaxComponent(Vec3 v) {
  return std::max(std::max(v.x(), v.y()), v.z());
}
inline float SignOf(float x) { return x < 0 ? -1.0F : 1.0F; }

inline int LargestAxis(Vec3 v) {
  const int of_two = v.y() > v.x() ? 1 : 0;
  return v.z() > std::max(v.x(), v.y()) ? 2 : of_two;
}

inline Vec3 NormalizeOr(Vec3 v, Vec3 fallback) {
  const float squared = LengthSquared(v);
  return squared > 1e-36F ? v / std::sqrt(squared) : fallback;
}

// The part of `v` at right angles to the unit vector `normal`.
inline Vec3 Across(Vec3 v, Vec3 normal) { return v - normal * dot(v, normal); }

// A unit vector at right angles to `unit`, and in the xy plane if `unit` is.
inline Vec3 Perpendicular(Vec3 unit) {
  if (unit.z() == 0) return cross(unit, UnitAlong(2));
  return normalize(cross(unit, UnitAlong(std::abs(unit.z()) < 0.7F ? 2 : 0)));
}

// A rotation and then a translation.
struct Transform {
  Mat3 rotation{1};
  Vec3 position{0};

  Vec3 Apply(Vec3 point) const { return rotation * point + position; }
  Vec3 Undo(Vec3 point) const { return (point - position) * rotation; }
};

inline DVec3 ToDouble(const Vector3& v) { return {v.x, v.y, v.z}; }
inline Vec3 ToFloat(const Vector3& v) { return ToDouble(v); }
inline Quat ToFloat(const Quaternion& q) {
  return Quat(normalize(DQuat(q.w, q.x, q.y, q.z)));
}

// Adding zero turns -0 into 0, whose sign may differ between SIMD widths.
inline Vector3 ToPublic(const DVec3& v) {
  return {v.x + 0.0, v.y + 0.0, v.z + 0.0};
}
inline Vector3 ToPublic(Vec3 v) { return ToPublic(DVec3(v)); }
inline Quaternion ToPublic(Quat q) {
  return {q.lanes[0] + 0.0, q.lanes[1] + 0.0, q.lanes[2] + 0.0, q.w() + 0.0};
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_MATH_LINEAR_H_
