// A float vector that lives in one SIMD register. It is spelt like glm's double
// vector, and rounds as scalar code would, so results are the same everywhere.

#ifndef PHYSD_CORE_MATH_VEC3_H_
#define PHYSD_CORE_MATH_VEC3_H_

#include <algorithm>
#include <cmath>
#include <glm/vec3.hpp>

namespace physd::internal {

// NOLINTBEGIN(google-explicit-constructor, readability-identifier-naming)

using DVec3 = glm::dvec3;

// The compiler keeps these in one register on every target.
using Float4 = float __attribute__((vector_size(16)));
using Int4 = int __attribute__((vector_size(16)));

template <int... kLanes>
Float4 Shuffle(Float4 four) {
  return __builtin_shufflevector(four, four, kLanes...);
}
template <int kLane>
Float4 Broadcast(Float4 four) {
  return Shuffle<kLane, kLane, kLane, kLane>(four);
}
inline Int4 BitsOf(Float4 four) { return reinterpret_cast<Int4>(four); }
inline Float4 FromBits(Int4 bits) { return reinterpret_cast<Float4>(bits); }

// A bit for each lane in which a comparison held.
inline unsigned LanesOf(Int4 holds) {
#ifdef __SSE__
  return __builtin_ia32_movmskps(FromBits(holds));
#elif defined(__wasm_simd128__)
  return __builtin_wasm_bitmask_i32x4(holds);
#else
  const Int4 bits = holds & Int4{1, 2, 4, 8};
  return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

struct Vec3 {
  Vec3() = default;
  constexpr explicit Vec3(float all) : lanes{all, all, all, all} {}
  constexpr explicit Vec3(Float4 four) : lanes(four) {}
  constexpr Vec3(float x, float y, float z) : lanes{x, y, z, 0} {}
  Vec3(const DVec3& v)
      : Vec3(static_cast<float>(v.x), static_cast<float>(v.y),
             static_cast<float>(v.z)) {}
  operator DVec3() const { return {x(), y(), z()}; }

  float x() const { return lanes[0]; }
  float y() const { return lanes[1]; }
  float z() const { return lanes[2]; }
  float operator[](int axis) const { return lanes[axis]; }
  Vec3 With(int axis, float value) const {
    return Vec3(Int4{0, 1, 2, 3} == axis ? Vec3(value).lanes : lanes);
  }

  // No operation here depends on the fourth, so a holder may keep a value in
  // it.
  Float4 lanes;
};

inline Vec3 operator-(Vec3 a) { return Vec3(-a.lanes); }
inline Vec3 operator+(Vec3 a, Vec3 b) { return Vec3(a.lanes + b.lanes); }
inline Vec3 operator-(Vec3 a, Vec3 b) { return Vec3(a.lanes - b.lanes); }
inline Vec3 operator*(Vec3 a, Vec3 b) { return Vec3(a.lanes * b.lanes); }
inline Vec3 operator*(Vec3 a, float b) { return Vec3(a.lanes * b); }
inline Vec3 operator*(float a, Vec3 b) { return Vec3(a * b.lanes); }
inline Vec3 operator/(Vec3 a, float b) { return Vec3(a.lanes / b); }
inline Vec3 operator/(float a, Vec3 b) {
  return Vec3(a / Shuffle<0, 1, 2, 2>(b.lanes));
}
inline Vec3& operator+=(Vec3& a, Vec3 b) { return a = a + b; }
inline Vec3& operator-=(Vec3& a, Vec3 b) { return a = a - b; }
inline Vec3& operator*=(Vec3& a, Vec3 b) { return a = a * b; }
inline Vec3& operator*=(Vec3& a, float b) { return a = a * b; }
inline bool operator==(Vec3 a, Vec3 b) {
  return (LanesOf(a.lanes != b.lanes) & 7) == 0;
}

// A bit for each axis on which a is above b.
inline unsigned AxesAbove(Vec3 a, Vec3 b) {
  return LanesOf(a.lanes > b.lanes) & 7;
}

inline Vec3 min(Vec3 a, Vec3 b) {
  return Vec3(a.lanes < b.lanes ? a.lanes : b.lanes);
}
inline Vec3 max(Vec3 a, Vec3 b) {
  return Vec3(a.lanes > b.lanes ? a.lanes : b.lanes);
}
inline Vec3 clamp(Vec3 v, Vec3 low, Vec3 high) {
  return min(max(v, low), high);
}
inline Vec3 abs(Vec3 v) { return Vec3(FromBits(BitsOf(v.lanes) & 0x7FFFFFFF)); }
inline Vec3 mix(Vec3 a, Vec3 b, float share) { return a + (b - a) * share; }

inline float dot(Vec3 a, Vec3 b) {
  const Float4 products = a.lanes * b.lanes;
  return products[0] + products[1] + products[2];
}
inline Vec3 cross(Vec3 a, Vec3 b) {
  return Vec3(Shuffle<1, 2, 0, 3>(a.lanes * Shuffle<1, 2, 0, 3>(b.lanes) -
                                  Shuffle<1, 2, 0, 3>(a.lanes) * b.lanes));
}
inline float length(Vec3 v) { return std::sqrt(dot(v, v)); }
inline Vec3 normalize(Vec3 v) { return v / length(v); }

// A vector in twelve bytes, for storage.
struct Packed3 {
  Packed3() = default;
  Packed3(Vec3 v) : x(v.x()), y(v.y()), z(v.z()) {}
  operator Vec3() const { return {x, y, z}; }

  float x = 0;
  float y = 0;
  float z = 0;
};

// NOLINTEND(google-explicit-constructor, readability-identifier-naming)

}  // namespace physd::internal

#endif  // PHYSD_CORE_MATH_VEC3_H_
