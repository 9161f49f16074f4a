// A float quaternion that lives in one SIMD register.

#ifndef PHYSD_CORE_MATH_QUAT_H_
#define PHYSD_CORE_MATH_QUAT_H_

#include <glm/gtc/quaternion.hpp>

#include "core/math/mat3.h"
#include "core/math/vec3.h"

namespace physd::internal {

// NOLINTBEGIN(readability-identifier-naming): spelt like glm's.

using DQuat = glm::dquat;

struct Quat {
  Quat() = default;
  constexpr explicit Quat(Float4 four) : lanes(four) {}
  Quat(float w, Vec3 vector) : lanes{vector.x(), vector.y(), vector.z(), w} {}
  explicit Quat(const DQuat& q)
      : Quat(static_cast<float>(q.w), DVec3(q.x, q.y, q.z)) {}

  float w() const { return lanes[3]; }
  DQuat Precise() const { return {lanes[3], lanes[0], lanes[1], lanes[2]}; }

  // x, y, z, w.
  Float4 lanes;
};

inline constexpr Quat kNoRotation(Float4{0, 0, 0, 1});

inline Vec3 VectorPart(Quat q) { return Vec3(q.lanes); }
inline bool operator==(Quat a, Quat b) {
  return LanesOf(a.lanes != b.lanes) == 0;
}
inline Quat operator-(Quat q) { return Quat(-q.lanes); }
inline Quat conjugate(Quat q) { return Quat(q.lanes * Float4{-1, -1, -1, 1}); }

inline float dot(Quat a, Quat b) {
  const Float4 products = a.lanes * b.lanes;
  const Float4 pairs = products + Shuffle<2, 3, 2, 3>(products);
  return pairs[0] + pairs[1];
}
inline Quat normalize(Quat q) { return Quat(q.lanes / std::sqrt(dot(q, q))); }

inline Quat operator*(Quat a, Quat b) {
  const Float4 mixed =
      Shuffle<0, 1, 2, 0>(a.lanes) * Shuffle<3, 3, 3, 0>(b.lanes) +
      Shuffle<1, 2, 0, 1>(a.lanes) * Shuffle<2, 0, 1, 1>(b.lanes);
  return Quat(mixed * Float4{1, 1, 1, -1} +
              (Broadcast<3>(a.lanes) * b.lanes -
               Shuffle<2, 0, 1, 2>(a.lanes) * Shuffle<1, 2, 0, 2>(b.lanes)));
}

// How far `rotation` moves `point`. Exactly zero for no rotation.
inline Vec3 Displacement(Quat rotation, Vec3 point) {
  const Vec3 twice = cross(VectorPart(rotation), point + point);
  return rotation.w() * twice + cross(VectorPart(rotation), twice);
}
inline Vec3 operator*(Quat rotation, Vec3 point) {
  return point + Displacement(rotation, point);
}

inline Mat3 mat3_cast(Quat q) {
  const Float4 twice = q.lanes + q.lanes;
  const Float4 squares = q.lanes * twice;
  const Float4 diagonal =
      1 - (Shuffle<1, 2, 0, 3>(squares) + Shuffle<2, 0, 1, 3>(squares));
  // xy, yz and zx; then wz, wx and wy.
  const Float4 even = q.lanes * Shuffle<1, 2, 0, 3>(twice);
  const Float4 odd = Broadcast<3>(q.lanes) * Shuffle<2, 0, 1, 3>(twice);
  const Float4 sums = even + odd;
  const Float4 differences = even - odd;
  const Float4 first = __builtin_shufflevector(diagonal, sums, 0, 4, 1, 5);
  const Float4 last = __builtin_shufflevector(sums, differences, 2, 2, 5, 4);
  const Float4 middle = __builtin_shufflevector(differences, first, 0, 0, 6, 7);
  return {Vec3(__builtin_shufflevector(first, differences, 0, 1, 6, 6)),
          Vec3(Shuffle<0, 2, 3, 3>(middle)),
          Vec3(__builtin_shufflevector(last, diagonal, 0, 2, 6, 6))};
}

// NOLINTEND(readability-identifier-naming)

}  // namespace physd::internal

#endif  // PHYSD_CORE_MATH_QUAT_H_
