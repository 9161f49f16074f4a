// Multiply-add with one rounding, where the processor may have no instruction
// for it.
#ifndef PHYSD_CORE_MATH_FUSED_H_
#define PHYSD_CORE_MATH_FUSED_H_

#include <bit>
#include <cmath>
#include <cstdint>

#include "core/math/vec3.h"

namespace physd::internal {

// The product of two floats is exact as a double, but their sum with a third
// would be rounded twice. Rounding it to odd the first time makes that harmless
// (Boldo and Melquiond, "Emulation of FMA and correctly rounded sums", 2008).
// It is not inlined, since the kernels use it in thousands of places.
[[gnu::noinline]] inline float FusedInDoubles(float a, float b, float c) {
  const double product = static_cast<double>(a) * b;
  const double sum = product + c;
  // Knuth's two-sum gives what the addition lost.
  const double of_c = sum - product;
  const double lost = (product - (sum - of_c)) + (c - of_c);
  if (lost == 0 || !std::isfinite(sum)) return static_cast<float>(sum);
  const uint64_t towards_zero =
      std::bit_cast<uint64_t>(sum) - ((lost < 0) != (sum < 0) ? 1 : 0);
  return static_cast<float>(std::bit_cast<double>(towards_zero | 1));
}

#ifdef __wasm_relaxed_simd__

// A host need not fuse this, so the loader checks that it does.
inline Float4 FusedInWebAssembly(Float4 a, Float4 b, Float4 c) {
  return __builtin_wasm_relaxed_madd_f32x4(a, b, c);
}

#elif defined(__wasm__)

[[gnu::noinline, gnu::cold]] inline Float4 FusedLaneByLane(Float4 a, Float4 b,
                                                           Float4 c) {
  for (int i = 0; i < 4; ++i) a[i] = FusedInDoubles(a[i], b[i], c[i]);
  return a;
}

// Rounding twice can go wrong only if the first lands halfway between two
// floats. For a normal float, the double's low 29 bits are then a one and
// zeros. It is not inlined, since it would make the kernels ten times as long.
[[gnu::noinline]] inline Float4 FusedInWebAssembly(Float4 a, Float4 b,
                                                   Float4 c) {
  using Double4 = double __attribute__((vector_size(32)));
  using Int8 = int __attribute__((vector_size(32)));
  const Double4 sum = __builtin_convertvector(a, Double4) *
                          __builtin_convertvector(b, Double4) +
                      __builtin_convertvector(c, Double4);
  const Float4 rounded = __builtin_convertvector(sum, Float4);
  const auto words = reinterpret_cast<Int8>(sum);
  const Int4 low = __builtin_shufflevector(words, words, 0, 2, 4, 6);
  const Int4 high =
      __builtin_shufflevector(words, words, 1, 3, 5, 7) & 0x7FFFFFFF;
  // The high word of 2^-126, which is the least normal float.
  constexpr int kLeastNormal = 0x38100000;
  const Int4 doubtful =
      ((low & 0x1FFFFFFF) == 0x10000000) | ((high > 0) & (high < kLeastNormal));
  return __builtin_wasm_any_true_v128(
             reinterpret_cast<signed char __attribute__((vector_size(16)))>(
                 doubtful))
             ? FusedLaneByLane(a, b, c)
             : rounded;
}

#endif

}  // namespace physd::internal

#endif  // PHYSD_CORE_MATH_FUSED_H_
