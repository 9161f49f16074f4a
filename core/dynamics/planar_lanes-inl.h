// The algebra of lanes-inl.h in two dimensions and in one, under the same
// names, so that one template serves them all. In a plane, a spin or a torque
// is one number: its part along z. Included once for each SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_PLANAR_LANES_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_PLANAR_LANES_INL_H_
#undef PHYSD_CORE_DYNAMICS_PLANAR_LANES_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_PLANAR_LANES_INL_H_
#endif

#include "core/math/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

HWY_INLINE Wide Select(Mask mask, Wide a, Wide b) {
  return hn::IfThenElse(mask, a, b);
}
HWY_INLINE Wide AddScaled(Wide base, Wide a, Wide scale) {
  return Fused(a, scale, base);
}
HWY_INLINE Wide SubtractScaled(Wide base, Wide a, Wide scale) {
  return FusedMinus(a, scale, base);
}
HWY_INLINE Wide Dot(Wide a, Wide b) { return a * b; }

struct WideVector2 {
  Wide x, y;
};

HWY_INLINE WideVector2 operator+(const WideVector2& a, const WideVector2& b) {
  return {a.x + b.x, a.y + b.y};
}
HWY_INLINE WideVector2 operator-(const WideVector2& a, const WideVector2& b) {
  return {a.x - b.x, a.y - b.y};
}
HWY_INLINE WideVector2 operator*(const WideVector2& a, Wide scale) {
  return {a.x * scale, a.y * scale};
}
HWY_INLINE WideVector2 Select(Mask mask, const WideVector2& a,
                              const WideVector2& b) {
  return {Select(mask, a.x, b.x), Select(mask, a.y, b.y)};
}
HWY_INLINE WideVector2 AddScaled(const WideVector2& base, const WideVector2& a,
                                 Wide scale) {
  return {Fused(a.x, scale, base.x), Fused(a.y, scale, base.y)};
}
HWY_INLINE WideVector2 SubtractScaled(const WideVector2& base,
                                      const WideVector2& a, Wide scale) {
  return {FusedMinus(a.x, scale, base.x), FusedMinus(a.y, scale, base.y)};
}
HWY_INLINE Wide Dot(const WideVector2& a, const WideVector2& b) {
  return Fused(a.x, b.x, a.y * b.y);
}
HWY_INLINE Wide Cross(const WideVector2& a, const WideVector2& b) {
  return FusedMinus(a.y, b.x, a.x * b.y);
}
HWY_INLINE WideVector2 Cross(const WideVector2& a, Wide spin) {
  return {a.y * spin, hn::Neg(a.x * spin)};
}
HWY_INLINE WideVector2 Cross(Wide spin, const WideVector2& a) {
  return {hn::Neg(a.y * spin), a.x * spin};
}
HWY_INLINE Wide AddCross(Wide base, const WideVector2& a,
                         const WideVector2& b) {
  return FusedMinus(a.y, b.x, Fused(a.x, b.y, base));
}
HWY_INLINE WideVector2 AddCross(const WideVector2& base, Wide spin,
                                const WideVector2& a) {
  return {FusedMinus(spin, a.y, base.x), Fused(spin, a.x, base.y)};
}
HWY_INLINE WideVector2 AddCross(const WideVector2& base, const WideVector2& a,
                                Wide spin) {
  return {Fused(spin, a.y, base.x), FusedMinus(spin, a.x, base.y)};
}

// Axis by axis.
HWY_INLINE WideVector2 Product(const WideVector2& a, const WideVector2& b) {
  return {a.x * b.x, a.y * b.y};
}
HWY_INLINE WideVector Product(const WideVector& a, const WideVector& b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}
HWY_INLINE WideVector2 AddProduct(const WideVector2& base, const WideVector2& a,
                                  const WideVector2& b) {
  return {Fused(a.x, b.x, base.x), Fused(a.y, b.y, base.y)};
}
HWY_INLINE WideVector AddProduct(const WideVector& base, const WideVector& a,
                                 const WideVector& b) {
  return {Fused(a.x, b.x, base.x), Fused(a.y, b.y, base.y),
          Fused(a.z, b.z, base.z)};
}
HWY_INLINE WideVector2 SubtractProduct(const WideVector2& base,
                                       const WideVector2& a,
                                       const WideVector2& b) {
  return {FusedMinus(a.x, b.x, base.x), FusedMinus(a.y, b.y, base.y)};
}
HWY_INLINE WideVector SubtractProduct(const WideVector& base,
                                      const WideVector& a,
                                      const WideVector& b) {
  return {FusedMinus(a.x, b.x, base.x), FusedMinus(a.y, b.y, base.y),
          FusedMinus(a.z, b.z, base.z)};
}

// A vector from its first number and the rest, and that rest again.
HWY_INLINE WideVector2 Join(Wide first, Wide rest) { return {first, rest}; }
HWY_INLINE WideVector Join(Wide first, const WideVector2& rest) {
  return {first, rest.x, rest.y};
}
HWY_INLINE Wide Rest(const WideVector2& v) { return v.y; }
HWY_INLINE WideVector2 Rest(const WideVector& v) { return {v.y, v.z}; }

HWY_INLINE Wide Norm(Wide x) { return hn::Abs(x); }
template <typename Vector>
HWY_INLINE Wide Norm(const Vector& v) {
  return hn::Sqrt(Dot(v, v));
}

// Shortens it to `limit`, if it is longer.
HWY_INLINE Wide Limited(Wide x, Wide limit) { return Clamped(x, limit); }
template <typename Vector>
HWY_INLINE Vector Limited(const Vector& v, Wide limit) {
  return v * (limit / Larger(Norm(v), Larger(limit, Splat(1e-30F))));
}

// The two numbers of a quaternion that turns about z.
struct WideRotation2 {
  HWY_INLINE Wide Sine() const { return (z + z) * w; }
  // One less the cosine.
  HWY_INLINE Wide Versine() const { return (z + z) * z; }

  Wide z, w;
};

HWY_INLINE WideRotation2 Conjugate(const WideRotation2& q) {
  return {hn::Neg(q.z), q.w};
}
HWY_INLINE WideRotation2 operator*(const WideRotation2& a,
                                   const WideRotation2& b) {
  return {Fused(a.z, b.w, a.w * b.z), FusedMinus(a.z, b.z, a.w * b.w)};
}
HWY_INLINE WideVector2 Displacement(const WideRotation2& q,
                                    const WideVector2& point) {
  return AddCross(point * hn::Neg(q.Versine()), q.Sine(), point);
}
HWY_INLINE WideVector2 Rotate(const WideRotation2& q,
                              const WideVector2& point) {
  return point + Displacement(q, point);
}

struct WideSymmetric2 {
  Wide xx, yy, xy;
};

HWY_INLINE WideSymmetric2 operator+(const WideSymmetric2& a,
                                    const WideSymmetric2& b) {
  return {a.xx + b.xx, a.yy + b.yy, a.xy + b.xy};
}
HWY_INLINE WideVector2 operator*(const WideSymmetric2& m,
                                 const WideVector2& v) {
  return {Fused(m.xx, v.x, m.xy * v.y), Fused(m.xy, v.x, m.yy * v.y)};
}
HWY_INLINE WideSymmetric operator*(const WideSymmetric& m, Wide scale) {
  return {m.xx * scale, m.yy * scale, m.zz * scale,
          m.xy * scale, m.xz * scale, m.yz * scale};
}
HWY_INLINE WideSymmetric2 operator*(const WideSymmetric2& m, Wide scale) {
  return {m.xx * scale, m.yy * scale, m.xy * scale};
}
HWY_INLINE WideSymmetric2 Select(Mask mask, const WideSymmetric2& a,
                                 const WideSymmetric2& b) {
  return {Select(mask, a.xx, b.xx), Select(mask, a.yy, b.yy),
          Select(mask, a.xy, b.xy)};
}
HWY_INLINE WideSymmetric Select(Mask mask, const WideSymmetric& a,
                                const WideSymmetric& b) {
  return {Select(mask, a.xx, b.xx), Select(mask, a.yy, b.yy),
          Select(mask, a.zz, b.zz), Select(mask, a.xy, b.xy),
          Select(mask, a.xz, b.xz), Select(mask, a.yz, b.yz)};
}
HWY_INLINE Wide Trace(const WideSymmetric2& m) { return m.xx + m.yy; }
HWY_INLINE Wide Trace(const WideSymmetric& m) { return m.xx + m.yy + m.zz; }
HWY_INLINE WideSymmetric2 AddToDiagonal(const WideSymmetric2& m, Wide more) {
  return {m.xx + more, m.yy + more, m.xy};
}
HWY_INLINE WideSymmetric AddToDiagonal(const WideSymmetric& m, Wide more) {
  return {m.xx + more, m.yy + more, m.zz + more, m.xy, m.xz, m.yz};
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
