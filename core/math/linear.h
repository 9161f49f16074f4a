// Scalar vectors and rotations. Work near a body is in float; world positions
// are in double.
#ifndef PHYSD_CORE_MATH_LINEAR_H_
#define PHYSD_CORE_MATH_LINEAR_H_

#include <algorithm>
#include <cmath>
#include <glm/geometric.hpp>
#include <glm/gtc/quaternion.hpp>
#include <glm/mat3x3.hpp>
#include <glm/vec3.hpp>
#include <limits>

#include "physd/vector.h"

namespace physd::internal {

using Vec3 = glm::vec3;
using DVec3 = glm::dvec3;
using Quat = glm::quat;
using DQuat = glm::dquat;
using Mat3 = glm::mat3;
using DMat3 = glm::dmat3;

inline constexpr float kHuge = std::numeric_limits<float>::max();
inline constexpr double kPi = 3.14159265358979323846;
inline constexpr Quat kNoRotation(1, 0, 0, 0);

// Four floats that the compiler keeps in one register on every target.
using Float4 = float __attribute__((vector_size(16)));
using Int4 = int __attribute__((vector_size(16)));

inline float Square(float x) { return x * x; }
inline float LengthSquared(const Vec3& v) { return dot(v, v); }
inline float MinComponent(const Vec3& v) { return std::min({v.x, v.y, v.z}); }
inline float MaxComponent(const Vec3& v) { return std::max({v.x, v.y, v.z}); }
inline float SignOf(float x) { return x < 0 ? -1.0F : 1.0F; }
inline Vec3 VectorPart(const Quat& q) { return {q.x, q.y, q.z}; }

inline int LargestAxis(const Vec3& v) {
  if (v.x >= v.y && v.x >= v.z) return 0;
  return v.y >= v.z ? 1 : 2;
}

inline Vec3 NormalizeOr(const Vec3& v, const Vec3& fallback) {
  const float squared = LengthSquared(v);
  return squared > 1e-36F ? v / std::sqrt(squared) : fallback;
}

// The part of `v` at right angles to the unit vector `normal`.
inline Vec3 Across(const Vec3& v, const Vec3& normal) {
  return v - normal * dot(v, normal);
}

// A unit vector at right angles to `unit`, and in the xy plane if `unit` is.
inline Vec3 Perpendicular(const Vec3& unit) {
  return normalize(std::abs(unit.z) < 0.7F ? Vec3(unit.y, -unit.x, 0)
                                           : Vec3(0, unit.z, -unit.y));
}

// A rotation and then a translation.
struct Transform {
  Mat3 rotation{1};
  Vec3 position{0};

  Vec3 Apply(const Vec3& point) const { return rotation * point + position; }
  Vec3 Undo(const Vec3& point) const { return (point - position) * rotation; }
};

inline DVec3 ToDouble(const Vector3& v) { return {v.x, v.y, v.z}; }
inline Vec3 ToFloat(const Vector3& v) { return {v.x, v.y, v.z}; }
inline Quat ToFloat(const Quaternion& q) {
  return Quat(normalize(DQuat(q.w, q.x, q.y, q.z)));
}

// Adding zero turns -0 into 0, whose sign may differ between SIMD widths.
inline Vector3 ToPublic(const DVec3& v) {
  return {v.x + 0.0, v.y + 0.0, v.z + 0.0};
}
inline Vector3 ToPublic(const Vec3& v) { return ToPublic(DVec3(v)); }
inline Quaternion ToPublic(const Quat& q) {
  return {q.x + 0.0, q.y + 0.0, q.z + 0.0, q.w + 0.0};
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_MATH_LINEAR_H_
