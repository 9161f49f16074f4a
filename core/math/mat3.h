// A 3 x 3 float matrix, by columns.

#ifndef PHYSD_CORE_MATH_MAT3_H_
#define PHYSD_CORE_MATH_MAT3_H_

#include <array>
#include <glm/mat3x3.hpp>

#include "core/math/vec3.h"

namespace physd::internal {

// NOLINTBEGIN(readability-identifier-naming): spelt like glm's.

using DMat3 = glm::dmat3;

inline Vec3 UnitAlong(int axis) {
  static constexpr std::array kAxes = {Vec3(1, 0, 0), Vec3(0, 1, 0),
                                       Vec3(0, 0, 1)};
  return kAxes[axis];
}

struct Mat3 {
  Mat3() = default;
  constexpr Mat3(Vec3 x, Vec3 y, Vec3 z) : columns{x, y, z} {}
  constexpr explicit Mat3(float diagonal)
      : Mat3({diagonal, 0, 0}, {0, diagonal, 0}, {0, 0, diagonal}) {}

  Vec3 operator[](int column) const { return columns[column]; }
  DMat3 Precise() const {
    return {DVec3(columns[0]), DVec3(columns[1]), DVec3(columns[2])};
  }

  std::array<Vec3, 3> columns;
};

inline Mat3 transpose(const Mat3& m) {
  const Float4 low =
      __builtin_shufflevector(m[0].lanes, m[1].lanes, 0, 4, 1, 5);
  const Float4 high =
      __builtin_shufflevector(m[0].lanes, m[1].lanes, 2, 6, 3, 7);
  return {Vec3(__builtin_shufflevector(low, m[2].lanes, 0, 1, 4, 4)),
          Vec3(__builtin_shufflevector(low, m[2].lanes, 2, 3, 5, 5)),
          Vec3(__builtin_shufflevector(high, m[2].lanes, 0, 1, 6, 6))};
}

inline Vec3 operator*(const Mat3& m, Vec3 v) {
  return Vec3(m[0].lanes * Broadcast<0>(v.lanes) +
              m[1].lanes * Broadcast<1>(v.lanes) +
              m[2].lanes * Broadcast<2>(v.lanes));
}
// The dot products with the columns.
inline Vec3 operator*(Vec3 v, const Mat3& m) {
  const Mat3 terms = transpose({m[0] * v, m[1] * v, m[2] * v});
  return terms[0] + terms[1] + terms[2];
}
inline Mat3 operator*(const Mat3& a, const Mat3& b) {
  return {a * b[0], a * b[1], a * b[2]};
}
inline Mat3 operator+(const Mat3& a, const Mat3& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
inline Mat3 outerProduct(Vec3 a, Vec3 b) {
  return {a * b.x(), a * b.y(), a * b.z()};
}

// NOLINTEND(readability-identifier-naming)

}  // namespace physd::internal

#endif  // PHYSD_CORE_MATH_MAT3_H_
