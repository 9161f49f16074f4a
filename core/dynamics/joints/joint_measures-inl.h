// How the two frames of a joint lie, by each measure that a part can act on.
// Included once for each SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_JOINTS_JOINT_MEASURES_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_MEASURES_INL_H_
#undef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_MEASURES_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_JOINTS_JOINT_MEASURES_INL_H_
#endif

#include <bit>
#include <cstdint>

#include "core/dynamics/spaces-inl.h"
#include "core/state/joint.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// The angle of the point (x, y), for x >= 0.
HWY_INLINE Wide AngleOf(Wide y, Wide x) {
  // From the nearest multiple of pi / 4 it is at most pi / 8, where the series
  // is short.
  constexpr float kTangent = 0.41421356F;
  const Wide rise = hn::Abs(y);
  const Mask low = rise <= x * Splat(kTangent);
  const Mask high = x < rise * Splat(kTangent);
  const Wide t =
      Select(low, rise, Select(high, hn::Neg(x), rise - x)) /
      Larger(Select(low, x, Select(high, rise, rise + x)), Splat(1e-30F));
  const Wide base =
      hn::IfThenZeroElse(low, Select(high, Splat(kPi / 2), Splat(kPi / 4)));
  Wide series = Splat(1.0F / 13);
  for (const float term :
       {1.0F / 11, 1.0F / 9, 1.0F / 7, 1.0F / 5, 1.0F / 3, 1.0F}) {
    series = FusedMinus(t * t, series, Splat(term));
  }
  return hn::CopySign(Fused(t, series, base), y);
}

// `angle` in the turn that is nearest to `last`.
HWY_INLINE Wide InNearestTurn(Wide angle, Wide last) {
  return Fused(hn::Round((last - angle) * Splat(0.5 / kPi)), Splat(2 * kPi),
               angle);
}

// The angle of any point, in the turn that is nearest to `last`.
HWY_INLINE Wide AngleNear(Wide y, Wide x, Wide last) {
  const Wide right = AngleOf(y, hn::Abs(x));
  return InNearestTurn(Select(x < Zeros(), Splat(kPi) - right, right), last);
}

HWY_INLINE WideVector AxisOf(const WideQuad& frame, int axis) {
  const auto [x, y, z] = frame.xyz;
  const Wide w = frame.w;
  const auto twice = [](Wide a, Wide b, Wide more) PHYSD_INLINE_LAMBDA {
    return Fused(a, b, more) * Splat(2);
  };
  const auto cosine = [](Wide a, Wide b) PHYSD_INLINE_LAMBDA {
    return FusedMinus(Fused(a, a, b * b), Splat(2), Splat(1));
  };
  const Wide back = hn::Neg(w);
  if (axis == 0)
    return {cosine(y, z), twice(x, y, w * z), twice(x, z, back * y)};
  if (axis == 1)
    return {twice(x, y, back * z), cosine(x, z), twice(y, z, w * x)};
  return {twice(x, z, w * y), twice(y, z, back * x), cosine(x, y)};
}

// A value, and the direction of the velocity or spin that raises it.
template <typename S>
struct WideReading {
  Wide value;
  S::Vector direction;
};

HWY_INLINE int FirstOf(unsigned axes) { return std::countr_zero(axes); }
HWY_INLINE int FirstOutside(unsigned axes) { return std::countr_one(axes); }

template <typename S>
struct WideFrames;

template <>
struct WideFrames<Spatial> {
  using Reading = WideReading<Spatial>;

  // The part of `v` along frame a's `axes`.
  HWY_INLINE WideVector Project(const WideVector& v, uint8_t axes) const {
    if (axes == 7) return v;
    const bool one = std::has_single_bit(axes);
    const WideVector axis = AxisOf(a, one ? FirstOf(axes) : FirstOutside(axes));
    return one ? axis * Dot(axis, v) : SubtractScaled(v, axis, Dot(axis, v));
  }

  // From a to b the short way, about an axis in world coordinates.
  HWY_INLINE WideQuad Relative() const {
    const WideQuad turn = b * Conjugate(a);
    const Wide sign = hn::IfThenElse(turn.w < Zeros(), Splat(-1), Splat(1));
    return {turn.xyz * sign, turn.w * sign};
  }

  // The error of a lock, in world axes.
  HWY_INLINE WideVector Error(const PartCode& code) const {
    if (code.linear()) return Project(gap, code.axes);
    if (code.axes == 7) return Relative().xyz * Splat(2);
    const int hinge = FirstOutside(code.axes);
    return Cross(AxisOf(a, hinge), AxisOf(b, hinge));
  }

  // The twist of a swing-twist decomposition, in the turn nearest to `last`.
  HWY_INLINE Reading Turn(int axis, Wide last) const {
    const WideVector of_a = AxisOf(a, axis);
    const WideVector of_b = AxisOf(b, axis);
    const WideQuad turn = Relative();
    const Wide angle = Splat(2) * AngleOf(Dot(turn.xyz, of_a), turn.w);
    return {InNearestTurn(angle, last),
            (of_a + of_b) *
                Reciprocal(Larger(Splat(1) + Dot(of_a, of_b), Splat(0.1F)))};
  }

  // For q = (v, w) and a's axis e, d(v . e) = (w e + v x e) . spin / 2.
  HWY_INLINE Reading QuaternionPart(int axis) const {
    const WideVector of_a = AxisOf(a, axis);
    const WideQuad turn = Relative();
    return {Splat(2) * Dot(turn.xyz, of_a),
            AddCross(of_a * turn.w, turn.xyz, of_a)};
  }

  // The relative spin is a sum along a's first axis u, b's last axis w, and the
  // axis that is square to both. An angle's direction is its row of that sum's
  // inverse.
  HWY_INLINE Reading CardanAngle(const PartCode& code, Wide last) const {
    const auto [first, middle] = FirstAndMiddleAxes(code.angles);
    const int third = 3 - first - middle;
    const Wide sign = Splat((first + 1) % 3 == middle ? 1 : -1);
    const WideVector u = AxisOf(a, first);
    const WideVector w = AxisOf(b, third);
    const Wide sine = Dot(u, w);
    const int axis = FirstOf(code.axes);
    if (axis == middle) {
      const WideVector square = Cross(w, u);
      const Wide cosine = Norm(square);
      return {AngleOf(sign * sine, cosine),
              square * (sign * Reciprocal(cosine))};
    }
    const Wide scale =
        Reciprocal(Larger(FusedMinus(sine, sine, Splat(1)), Splat(0.01F)));
    if (axis == first) {
      return {AngleNear(hn::Neg(sign) * Dot(w, AxisOf(a, middle)),
                        Dot(w, AxisOf(a, third)), last),
              SubtractScaled(u, w, sine) * scale};
    }
    return {AngleNear(hn::Neg(sign) * Dot(u, AxisOf(b, middle)),
                      Dot(u, AxisOf(b, first)), last),
            SubtractScaled(w, u, sine) * scale};
  }

  HWY_INLINE Reading Swing(uint8_t axes) const {
    if (axes == 7) {
      const WideQuad turn = Relative();
      const Wide sine = Norm(turn.xyz);
      return {Splat(2) * AngleOf(sine, turn.w),
              turn.xyz * Reciprocal(sine, Splat(1e-6F))};
    }
    const WideVector of_a = AxisOf(a, FirstOutside(axes));
    const WideVector of_b = AxisOf(b, FirstOutside(axes));
    const WideVector normal = Cross(of_a, of_b);
    const Wide sine = Norm(normal);
    return {Splat(2) * AngleOf(Norm(of_a - of_b), Norm(of_a + of_b)),
            Select(sine > Splat(1e-6F), normal * Reciprocal(sine),
                   AxisOf(a, FirstOf(axes)))};
  }

  HWY_INLINE Reading Read(const PartCode& code, Wide last) const {
    if (code.angles == TurnAngles::kQuaternion)
      return QuaternionPart(FirstOf(code.axes));
    if (code.angles != TurnAngles::kTwist) return CardanAngle(code, last);
    if (code.measure == Measure::kTurn) return Turn(FirstOf(code.axes), last);
    if (code.measure == Measure::kSwing) return Swing(code.axes);
    const WideVector axis = AxisOf(a, FirstOf(code.axes));
    if (code.measure == Measure::kOffset) return {Dot(gap, axis), axis};
    const WideVector offset = Project(gap, code.axes);
    const Wide distance = Norm(offset);
    return {distance, Select(distance > Splat(1e-12F),
                             offset * Reciprocal(distance), axis)};
  }

  // Rotations into world axes.
  WideQuad a, b;
  // From a's origin to b's.
  WideVector gap;
};

HWY_INLINE WideVector2 AxisOf(const WideRotation2& frame, int axis) {
  const Wide cosine = Splat(1) - frame.Versine();
  return axis == 0 ? WideVector2{cosine, frame.Sine()}
                   : WideVector2{hn::Neg(frame.Sine()), cosine};
}

// The same for the parts that planar_programs.h leaves. Their angles are all
// about z, and a part keeps those in the first number of its vectors.
template <>
struct WideFrames<Planar> {
  using Reading = WideReading<Planar>;

  HWY_INLINE WideVector2 Project(const WideVector2& v, uint8_t axes) const {
    if ((axes & 3) == 3) return v;
    const WideVector2 axis = AxisOf(a, FirstOf(axes));
    return axis * Dot(axis, v);
  }

  HWY_INLINE WideRotation2 Relative() const {
    const WideRotation2 turn = b * Conjugate(a);
    return {Select(turn.w < Zeros(), hn::Neg(turn.z), turn.z), hn::Abs(turn.w)};
  }

  HWY_INLINE WideVector2 Error(const PartCode& code) const {
    if (code.linear()) return Project(gap, code.axes);
    const WideRotation2 turn = Relative();
    return {code.axes == 7 ? turn.z + turn.z : turn.Sine(), Zeros()};
  }

  HWY_INLINE Reading ReadAngle(const PartCode& code, Wide last) const {
    const auto [z, w] = Relative();
    if (code.angles == TurnAngles::kQuaternion) return {z + z, {w, Zeros()}};
    const Wide angle = Splat(2) * AngleOf(z, w);
    if (code.measure == Measure::kTurn)
      return {InNearestTurn(angle, last), {Splat(1), Zeros()}};
    const Wide sign = Select(z < Zeros(), Splat(-1), Splat(1));
    return {hn::Abs(angle),
            {hn::IfThenElseZero(hn::Abs(z) > Splat(1e-6F), sign), Zeros()}};
  }

  HWY_INLINE Reading Read(const PartCode& code, Wide last) const {
    if (!code.linear()) return ReadAngle(code, last);
    const WideVector2 axis = AxisOf(a, FirstOf(code.axes));
    if (code.measure == Measure::kOffset) return {Dot(gap, axis), axis};
    const WideVector2 offset = Project(gap, code.axes);
    const Wide distance = Norm(offset);
    return {distance, Select(distance > Splat(1e-12F),
                             offset * Reciprocal(distance), axis)};
  }

  WideRotation2 a, b;
  WideVector2 gap;
};

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
