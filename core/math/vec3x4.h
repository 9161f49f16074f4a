// Four vectors side by side, for working on the corners or the faces of one
// shape at once.
#ifndef PHYSD_CORE_MATH_VEC3X4_H_
#define PHYSD_CORE_MATH_VEC3X4_H_

#include <bit>

#include "core/math/linear.h"

namespace physd::internal {

inline Float4 Splat4(float value) { return Vec3(value).lanes; }
inline Float4 Min4(Float4 a, Float4 b) { return a < b ? a : b; }
inline Float4 Max4(Float4 a, Float4 b) { return a > b ? a : b; }
inline Float4 Abs4(Float4 a) { return abs(Vec3(a)).lanes; }
inline Float4 Sqrt4(Float4 a) {
  return Float4{std::sqrt(a[0]), std::sqrt(a[1]), std::sqrt(a[2]),
                std::sqrt(a[3])};
}
// The greatest of the four, in every lane.
inline Float4 MaxOfLanes(Float4 a) {
  a = Max4(a, Shuffle<2, 3, 0, 1>(a));
  return Max4(a, Shuffle<1, 0, 3, 2>(a));
}

inline float SumOfLanes(Float4 a) {
  a += Shuffle<2, 3, 0, 1>(a);
  return a[0] + a[1];
}

struct Vec3x4 {
  static Vec3x4 From(Vec3 a, Vec3 b, Vec3 c, Vec3 d) {
    const Float4 low_ab = __builtin_shufflevector(a.lanes, b.lanes, 0, 4, 1, 5);
    const Float4 low_cd = __builtin_shufflevector(c.lanes, d.lanes, 0, 4, 1, 5);
    const Float4 high_ab =
        __builtin_shufflevector(a.lanes, b.lanes, 2, 6, 3, 7);
    const Float4 high_cd =
        __builtin_shufflevector(c.lanes, d.lanes, 2, 6, 3, 7);
    return {__builtin_shufflevector(low_ab, low_cd, 0, 1, 4, 5),
            __builtin_shufflevector(low_ab, low_cd, 2, 3, 6, 7),
            __builtin_shufflevector(high_ab, high_cd, 0, 1, 4, 5)};
  }

  Vec3 operator[](int lane) const { return {x[lane], y[lane], z[lane]}; }
  Vec3x4 operator-(const Vec3x4& v) const {
    return {x - v.x, y - v.y, z - v.z};
  }
  Float4 Dot(const Vec3x4& v) const { return x * v.x + y * v.y + z * v.z; }
  Float4 Dot(Vec3 v) const {
    return x * Broadcast<0>(v.lanes) + y * Broadcast<1>(v.lanes) +
           z * Broadcast<2>(v.lanes);
  }
  Vec3x4 Cross(Vec3 v) const {
    return {y * v.z() - z * v.y(), z * v.x() - x * v.z(),
            x * v.y() - y * v.x()};
  }

  Float4 x, y, z;
};

// The greatest of values that come four at a time, and its place among them. In
// a tie, the lowest lane wins, and then the earliest.
class ArgMax {
 public:
  void Add(Float4 values) {
    places_ = values > best_ ? next_ : places_;
    best_ = Max4(values, best_);
    next_ += 4;
  }

  float value() const { return MaxOfLanes(best_)[0]; }
  int place() const {
    return places_[std::countr_zero(LanesOf(best_ == MaxOfLanes(best_)) | 8)];
  }

 private:
  Float4 best_ = Splat4(-kHuge);
  Int4 places_ = {};
  Int4 next_ = {0, 1, 2, 3};
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MATH_VEC3X4_H_
