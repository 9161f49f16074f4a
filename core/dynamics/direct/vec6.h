// A body's six degrees of freedom, linear and then angular, in doubles. Stiff
// rows on a light body take some ten digits from its mass.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_VEC6_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_VEC6_H_

#include <array>

#include "core/math/linear.h"

namespace physd::internal {

// The compiler keeps this in one register on every target.
using Double2 = double __attribute__((vector_size(16)));

struct Vec6 {
  static Vec6 Of(const DVec3& linear, const DVec3& angular) {
    return {{Double2{linear.x, linear.y}, Double2{linear.z, angular.x},
             Double2{angular.y, angular.z}}};
  }

  static Vec6 Unit(int i) {
    Vec6 unit;
    unit.pairs[i / 2] = i % 2 == 0 ? Double2{1, 0} : Double2{0, 1};
    return unit;
  }

  double operator[](int i) const { return pairs[i / 2][i % 2]; }
  DVec3 linear() const { return {pairs[0][0], pairs[0][1], pairs[1][0]}; }
  DVec3 angular() const { return {pairs[1][1], pairs[2][0], pairs[2][1]}; }

  void AddScaled(const Vec6& v, double scale) {
    for (int i = 0; i < 3; ++i) pairs[i] += v.pairs[i] * scale;
  }

  std::array<Double2, 3> pairs = {};
};

// Two partial sums of the dot product, so that several can share the last step.
inline Double2 HalfDots(const Vec6& a, const Vec6& b) {
  return a.pairs[0] * b.pairs[0] + a.pairs[1] * b.pairs[1] +
         a.pairs[2] * b.pairs[2];
}
inline double SumOf(Double2 halves) { return halves[0] + halves[1]; }

// By rows.
using Mat6 = std::array<Vec6, 6>;

// Adds the sum of scales[k] * left(k) * right(k)^T. If that is symmetric, only
// the upper half of the result means anything afterwards.
template <bool kSymmetric, size_t kCount, typename Left, typename Right>
void AddOuters(Left left, const std::array<double, kCount>& scales, Right right,
               Mat6& result) {
  std::array<Vec6, kCount> scaled;
#pragma GCC unroll 6
  for (size_t k = 0; k < kCount; ++k) {
    for (int i = 0; i < 3; ++i)
      scaled[k].pairs[i] = right(k).pairs[i] * scales[k];
  }
#pragma GCC unroll 6
  for (int row = 0; row < 6; ++row) {
    Vec6 sum = result[row];
#pragma GCC unroll 6
    for (size_t k = 0; k < kCount; ++k) {
      const double factor = left(k)[row];
      for (int i = kSymmetric ? row / 2 : 0; i < 3; ++i)
        sum.pairs[i] += scaled[k].pairs[i] * factor;
    }
    for (int i = kSymmetric ? row / 2 : 0; i < 3; ++i)
      result[row].pairs[i] = sum.pairs[i];
  }
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_VEC6_H_
