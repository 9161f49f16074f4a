// Vectors, rotations and matrices with one value a SIMD lane. Every operation
// rounds alike on every target. Included once for each of them.
#if defined(PHYSD_CORE_MATH_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_MATH_LANES_INL_H_
#undef PHYSD_CORE_MATH_LANES_INL_H_
#else
#define PHYSD_CORE_MATH_LANES_INL_H_
#endif

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/math/fused.h"
#include "core/math/vec3.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Wide = hn::Vec<Tag>;
using Mask = hn::Mask<Tag>;
inline constexpr size_t kLanes = hn::MaxLanes(Tag());
static_assert(kLanes <= 16 && sizeof(Wide) == kLanes * sizeof(float));

HWY_INLINE Wide Splat(float value) { return hn::Set(Tag(), value); }
HWY_INLINE Wide Zeros() { return hn::Zero(Tag()); }

// a * b + c, rounded once.
HWY_INLINE Wide Fused(Wide a, Wide b, Wide c) {
#if HWY_ARCH_WASM && HWY_TARGET == HWY_WASM
  return {FusedInWebAssembly(a.raw, b.raw, c.raw)};
#elif HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  HWY_ALIGN float lanes[3][kLanes];
  hn::Store(a, Tag(), lanes[0]);
  hn::Store(b, Tag(), lanes[1]);
  hn::Store(c, Tag(), lanes[2]);
  for (size_t i = 0; i < kLanes; ++i) {
    lanes[0][i] = FusedInDoubles(lanes[0][i], lanes[1][i], lanes[2][i]);
  }
  return hn::Load(Tag(), lanes[0]);
#endif
}

// c - a * b, rounded once.
HWY_INLINE Wide FusedMinus(Wide a, Wide b, Wide c) {
#if defined(__wasm_relaxed_simd__) && HWY_TARGET == HWY_WASM
  return {__builtin_wasm_relaxed_nmadd_f32x4(a.raw, b.raw, c.raw)};
#elif HWY_NATIVE_FMA
  return hn::NegMulAdd(a, b, c);
#else
  return Fused(hn::Neg(a), b, c);
#endif
}

// Both give b if either is not a number, as x86's vector instructions do.
// Highway's Max and Min leave that to the target.
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
HWY_INLINE Wide Larger(Wide a, Wide b) { return hn::Max(a, b); }
HWY_INLINE Wide Smaller(Wide a, Wide b) { return hn::Min(a, b); }
#else
HWY_INLINE Wide Larger(Wide a, Wide b) { return hn::IfThenElse(a > b, a, b); }
HWY_INLINE Wide Smaller(Wide a, Wide b) { return hn::IfThenElse(a < b, a, b); }
#endif

// A bit for each lane in which the mask is false.
HWY_INLINE uint32_t LanesOutside(Mask mask) {
  std::array<uint8_t, 8> bytes = {};
  hn::StoreMaskBits(Tag(), hn::Not(mask), bytes.data());
  return bytes[0] | bytes[1] << 8;
}
HWY_INLINE uint32_t LanesIn(Mask mask) { return LanesOutside(hn::Not(mask)); }

HWY_INLINE Wide Clamped(Wide x, Wide bound) {
  return Smaller(Larger(x, hn::Neg(bound)), bound);
}

// What fades from step to step would end among the denormal numbers, each of
// which costs some processors a hundred cycles. WebAssembly cannot have the
// processor flush them, so such values are cut off here, long before.
HWY_INLINE Wide CutOff(Wide x, float least) {
  return hn::IfThenZeroElse(hn::Abs(x) < Splat(least), x);
}

// Zero where x is not above `floor`.
HWY_INLINE Wide Reciprocal(Wide x, Wide floor = Splat(1e-30F)) {
  const Mask usable = x > floor;
  return hn::IfThenElseZero(usable,
                            Splat(1) / hn::IfThenElse(usable, x, Splat(1)));
}

struct WideVector {
  Wide x, y, z;
};

HWY_INLINE WideVector ZeroVector() { return {Zeros(), Zeros(), Zeros()}; }
HWY_INLINE WideVector SplatVector(Vec3 v) {
  return {Splat(v.x()), Splat(v.y()), Splat(v.z())};
}
HWY_INLINE WideVector WideUnit(int axis) {
  return {Splat(axis == 0 ? 1 : 0), Splat(axis == 1 ? 1 : 0),
          Splat(axis == 2 ? 1 : 0)};
}
HWY_INLINE WideVector operator+(const WideVector& a, const WideVector& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
HWY_INLINE WideVector operator-(const WideVector& a, const WideVector& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
HWY_INLINE WideVector operator*(const WideVector& a, Wide scale) {
  return {a.x * scale, a.y * scale, a.z * scale};
}
HWY_INLINE WideVector Select(Mask mask, const WideVector& a,
                             const WideVector& b) {
  return {hn::IfThenElse(mask, a.x, b.x), hn::IfThenElse(mask, a.y, b.y),
          hn::IfThenElse(mask, a.z, b.z)};
}
HWY_INLINE WideVector Clamped(const WideVector& a, Wide bound) {
  return {Clamped(a.x, bound), Clamped(a.y, bound), Clamped(a.z, bound)};
}
HWY_INLINE WideVector CutOff(const WideVector& a, float least) {
  return {CutOff(a.x, least), CutOff(a.y, least), CutOff(a.z, least)};
}
// base + a * scale.
HWY_INLINE WideVector AddScaled(const WideVector& base, const WideVector& a,
                                Wide scale) {
  return {Fused(a.x, scale, base.x), Fused(a.y, scale, base.y),
          Fused(a.z, scale, base.z)};
}
HWY_INLINE WideVector SubtractScaled(const WideVector& base,
                                     const WideVector& a, Wide scale) {
  return {FusedMinus(a.x, scale, base.x), FusedMinus(a.y, scale, base.y),
          FusedMinus(a.z, scale, base.z)};
}
HWY_INLINE Wide Dot(const WideVector& a, const WideVector& b) {
  return Fused(a.x, b.x, Fused(a.y, b.y, a.z * b.z));
}
HWY_INLINE WideVector Cross(const WideVector& a, const WideVector& b) {
  return {FusedMinus(a.z, b.y, a.y * b.z), FusedMinus(a.x, b.z, a.z * b.x),
          FusedMinus(a.y, b.x, a.x * b.y)};
}
// base + a x b.
HWY_INLINE WideVector AddCross(const WideVector& base, const WideVector& a,
                               const WideVector& b) {
  return {FusedMinus(a.z, b.y, Fused(a.y, b.z, base.x)),
          FusedMinus(a.x, b.z, Fused(a.z, b.x, base.y)),
          FusedMinus(a.y, b.x, Fused(a.x, b.y, base.z))};
}

// Four floats of a record, or a quaternion.
struct WideQuad {
  WideVector xyz;
  Wide w;
};

HWY_INLINE WideQuad Conjugate(const WideQuad& q) {
  return {ZeroVector() - q.xyz, q.w};
}
HWY_INLINE WideQuad operator*(const WideQuad& a, const WideQuad& b) {
  return {AddCross(AddScaled(a.xyz * b.w, b.xyz, a.w), a.xyz, b.xyz),
          a.w * b.w - Dot(a.xyz, b.xyz)};
}
// How far the rotation moves `point`.
HWY_INLINE WideVector Displacement(const WideQuad& q, const WideVector& point) {
  const WideVector twice = Cross(q.xyz + q.xyz, point);
  return AddCross(twice * q.w, q.xyz, twice);
}
HWY_INLINE WideVector Rotate(const WideQuad& q, const WideVector& point) {
  return point + Displacement(q, point);
}

struct WideSymmetric {
  Wide xx, yy, zz, xy, xz, yz;
};

HWY_INLINE WideSymmetric operator+(const WideSymmetric& a,
                                   const WideSymmetric& b) {
  return {a.xx + b.xx, a.yy + b.yy, a.zz + b.zz,
          a.xy + b.xy, a.xz + b.xz, a.yz + b.yz};
}
HWY_INLINE WideVector operator*(const WideSymmetric& m, const WideVector& v) {
  return {Dot({m.xx, m.xy, m.xz}, v), Dot({m.xy, m.yy, m.yz}, v),
          Dot({m.xz, m.yz, m.zz}, v)};
}
// The matrix of the dot products of x, y and z under the metric m.
HWY_INLINE WideSymmetric Sandwich(const WideSymmetric& m, const WideVector& x,
                                  const WideVector& y, const WideVector& z) {
  const WideVector of_y = m * y;
  const WideVector of_z = m * z;
  return {Dot(x, m * x), Dot(y, of_y), Dot(z, of_z),
          Dot(x, of_y),  Dot(x, of_z), Dot(y, of_z)};
}

#if HWY_TARGET == HWY_SCALAR

template <typename Address>
HWY_INLINE WideQuad LoadQuads(Address address) {
  float four[4];
  std::memcpy(four, address(0), sizeof(four));
  return {{Splat(four[0]), Splat(four[1]), Splat(four[2])}, Splat(four[3])};
}

template <typename Address>
HWY_INLINE void StoreQuads(const WideQuad& quad, Address address) {
  const float four[] = {hn::GetLane(quad.xyz.x), hn::GetLane(quad.xyz.y),
                        hn::GetLane(quad.xyz.z), hn::GetLane(quad.w)};
  std::memcpy(static_cast<void*>(address(0)), four, sizeof(four));
}

#else

// Swaps rows and columns within each 128 bits.
HWY_INLINE WideQuad Transposed(const WideQuad& in) {
  const hn::Repartition<uint64_t, Tag> pairs;
  const auto a =
      hn::BitCast(pairs, hn::InterleaveLower(Tag(), in.xyz.x, in.xyz.y));
  const auto b = hn::BitCast(pairs, hn::InterleaveLower(Tag(), in.xyz.z, in.w));
  const auto c =
      hn::BitCast(pairs, hn::InterleaveUpper(Tag(), in.xyz.x, in.xyz.y));
  const auto d = hn::BitCast(pairs, hn::InterleaveUpper(Tag(), in.xyz.z, in.w));
  return {{hn::BitCast(Tag(), hn::InterleaveLower(pairs, a, b)),
           hn::BitCast(Tag(), hn::InterleaveUpper(pairs, a, b)),
           hn::BitCast(Tag(), hn::InterleaveLower(pairs, c, d))},
          hn::BitCast(Tag(), hn::InterleaveUpper(pairs, c, d))};
}

// Every fourth lane's quad, from `lane` on.
template <typename D, typename Address>
HWY_INLINE hn::Vec<D> LoadRow(D tag, Address address, size_t lane) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return hn::LoadU(tag, static_cast<const float*>(
                              static_cast<const void*>(address(lane))));
  } else {
    const hn::Half<D> half;
    return hn::Combine(tag, LoadRow(half, address, lane + hn::MaxLanes(half)),
                       LoadRow(half, address, lane));
  }
}

template <typename D, typename Address>
HWY_INLINE void StoreRow(D tag, hn::Vec<D> row, Address address, size_t lane) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    hn::StoreU(row, tag,
               static_cast<float*>(static_cast<void*>(address(lane))));
  } else {
    const hn::Half<D> half;
    StoreRow(half, hn::LowerHalf(half, row), address, lane);
    StoreRow(half, hn::UpperHalf(half, row), address,
             lane + hn::MaxLanes(half));
  }
}

// Reads four floats at address(lane) for each lane. Far faster than gathers.
template <typename Address>
HWY_INLINE WideQuad LoadQuads(Address address) {
  return Transposed({{LoadRow(Tag(), address, 0), LoadRow(Tag(), address, 1),
                      LoadRow(Tag(), address, 2)},
                     LoadRow(Tag(), address, 3)});
}

template <typename Address>
HWY_INLINE void StoreQuads(const WideQuad& quad, Address address) {
  const WideQuad rows = Transposed(quad);
  StoreRow(Tag(), rows.xyz.x, address, 0);
  StoreRow(Tag(), rows.xyz.y, address, 1);
  StoreRow(Tag(), rows.xyz.z, address, 2);
  StoreRow(Tag(), rows.w, address, 3);
}

#endif

// One record a lane.
template <typename Record>
struct Records {
  // A field of four floats.
  template <typename Field>
  HWY_INLINE WideQuad Load(Field field) const {
    RequireQuad(field);
    return LoadFrom(field);
  }

  // These load neighbouring fields as one.
  template <typename Vector, typename Scalar>
  HWY_INLINE std::pair<WideVector, Wide> Load(Vector vector,
                                              Scalar scalar) const {
    RequireQuad(vector, scalar);
    const WideQuad quad = LoadFrom(vector);
    return {quad.xyz, quad.w};
  }

  template <typename Scalar>
  HWY_INLINE std::array<Wide, 4> Load(Scalar x, Scalar y, Scalar z,
                                      Scalar w) const {
    RequireQuad(x, y, z, w);
    const WideQuad quad = LoadFrom(x);
    return {quad.xyz.x, quad.xyz.y, quad.xyz.z, quad.w};
  }

  // Stores `quad` in the fields, which are one or several neighbours.
  template <typename First, typename... Rest>
  HWY_INLINE void Store(const WideQuad& quad, First first, Rest... rest) const {
    RequireQuad(first, rest...);
    StoreQuads(quad,
               [&](size_t lane) HWY_ATTR { return &(of_lane[lane]->*first); });
  }

  template <typename Field>
  HWY_INLINE WideQuad LoadFrom(Field field) const {
    return LoadQuads([&](size_t lane)
                         HWY_ATTR { return &(of_lane[lane]->*field); });
  }

  // The fields must fill four floats in this order. The compiler works that
  // out, so the check costs nothing, and reordering a record stops every test.
  template <typename First, typename... Rest>
  HWY_INLINE void RequireQuad(First first, Rest... rest) const {
    const Record& record = *of_lane[0];
    static_assert((sizeof(record.*first) + ... + sizeof(record.*rest)) ==
                  4 * sizeof(float));
    [[maybe_unused]] const void* end = &(record.*first) + 1;
    if (!((std::exchange(end, &(record.*rest) + 1) == &(record.*rest)) && ...))
      __builtin_trap();
  }

  std::array<Record*, kLanes> of_lane;
};

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
