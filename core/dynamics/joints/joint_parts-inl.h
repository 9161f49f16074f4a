// The parts of a block of joints. All act at frame b's origin.
// Included once for each SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_JOINTS_JOINT_PARTS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_PARTS_INL_H_
#undef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_PARTS_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_JOINTS_JOINT_PARTS_INL_H_
#endif

#include <type_traits>

#include "core/dynamics/joints/joint_measures-inl.h"
#include "core/dynamics/kernels.h"
#include "core/dynamics/wide_bodies-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// The change of velocity at a side's arm, per impulse there.
HWY_INLINE WideSymmetric ResponseAtArm(const WideSide<Spatial>& side) {
  const WideVector& r = side.arm;
  const WideSymmetric& m = side.mass.angular;
  // The columns of m times the cross-product matrix of r.
  const WideVector x = SubtractScaled(WideVector{m.xz, m.yz, m.zz} * r.y,
                                      {m.xy, m.yy, m.yz}, r.z);
  const WideVector y = SubtractScaled(WideVector{m.xx, m.xy, m.xz} * r.z,
                                      {m.xz, m.yz, m.zz}, r.x);
  const WideVector z = SubtractScaled(WideVector{m.xy, m.yy, m.yz} * r.x,
                                      {m.xx, m.xy, m.xz}, r.y);
  const WideVector of_y = Cross(r, y);
  const WideVector of_z = Cross(r, z);
  return {Cross(r, x).x + side.mass.linear.x,
          of_y.y + side.mass.linear.y,
          of_z.z + side.mass.linear.z,
          of_y.x,
          of_z.x,
          of_z.y};
}

HWY_INLINE WideSymmetric2 ResponseAtArm(const WideSide<Planar>& side) {
  const WideVector2 turned = side.arm * side.mass.angular;
  return {Fused(turned.y, side.arm.y, side.mass.linear.x),
          Fused(turned.x, side.arm.x, side.mass.linear.y),
          hn::Neg(turned.x * side.arm.y)};
}

// A part has the same vectors and matrices for turning as for moving. These go
// from a spin or an inertia to those, and back.
HWY_INLINE WideVector ToPart(const WideVector& spin) { return spin; }
HWY_INLINE WideVector2 ToPart(Wide spin) { return {spin, Zeros()}; }
HWY_INLINE WideSymmetric ToPartMatrix(const WideSymmetric& inertia) {
  return inertia;
}
HWY_INLINE WideSymmetric2 ToPartMatrix(Wide inertia) {
  return {inertia, Zeros(), Zeros()};
}
HWY_INLINE WideVector ToSpin(const WideVector& of_part) { return of_part; }
HWY_INLINE Wide ToSpin(const WideVector2& of_part) { return of_part.x; }

// By L D L^T. A pivot below `floor` is a direction in which neither body can
// move, and gets no impulse.
HWY_INLINE WideSymmetric InverseByPivots(const WideSymmetric& k, Wide floor) {
  const Wide first = Reciprocal(k.xx, floor);
  const Wide yx = k.xy * first;
  const Wide zx = k.xz * first;
  const Wide second = Reciprocal(FusedMinus(yx, k.xy, k.yy), floor);
  const Wide rest = FusedMinus(zx, k.xy, k.yz);
  const Wide zy = rest * second;
  const Wide third =
      Reciprocal(FusedMinus(zy, rest, FusedMinus(zx, k.xz, k.zz)), floor);
  const Wide corner = yx * zy - zx;
  const Wide yy = Fused(zy * zy, third, second);
  return {Fused(corner * corner, third, Fused(yx * yx, second, first)),
          yy,
          third,
          hn::Neg(Fused(corner * zy, third, yx * second)),
          corner * third,
          hn::Neg(zy * third)};
}

HWY_INLINE WideSymmetric2 InverseByPivots(const WideSymmetric2& k, Wide floor) {
  const Wide first = Reciprocal(k.xx, floor);
  const Wide yx = k.xy * first;
  const Wide second = Reciprocal(FusedMinus(yx, k.xy, k.yy), floor);
  return {Fused(yx * yx, second, first), second, hn::Neg(yx * second)};
}

// A matrix is its adjugate over its determinant.
template <typename Matrix>
struct Cofactors {
  Matrix adjugate;
  Wide determinant;
};

HWY_INLINE Cofactors<WideSymmetric> CofactorsOf(const WideSymmetric& k) {
  const WideVector x = Cross({k.xy, k.yy, k.yz}, WideVector{k.xz, k.yz, k.zz});
  return {{x.x, FusedMinus(k.xz, k.xz, k.xx * k.zz),
           FusedMinus(k.xy, k.xy, k.xx * k.yy), x.y, x.z,
           FusedMinus(k.xx, k.yz, k.xy * k.xz)},
          Dot(x, {k.xx, k.xy, k.xz})};
}

HWY_INLINE Cofactors<WideSymmetric2> CofactorsOf(const WideSymmetric2& k) {
  return {{k.yy, k.xx, hn::Neg(k.xy)}, FusedMinus(k.xy, k.xy, k.xx * k.yy)};
}

// Cofactors need one division where pivots wait for three in turn, but are
// accurate only if the eigenvalues are alike. Their product is then a fair
// share of the same power of their sum.
template <typename Matrix>
HWY_INLINE Matrix Inverse(const Matrix& k, Wide floor) {
  constexpr float kLeastShare = 1e-3F;
  const auto [adjugate, determinant] = CofactorsOf(k);
  const Wide scale = Splat(1) / determinant;
  const Wide trace = Trace(k);
  const Wide bound = trace * trace *
                     (std::is_same_v<Matrix, WideSymmetric> ? trace : Splat(1));
  const Mask alike =
      determinant > Larger(Splat(kLeastShare) * bound, Splat(1e-30F));
  if (HWY_LIKELY(hn::AllTrue(Tag(), alike))) return adjugate * scale;
  return Select(alike, adjugate * scale, InverseByPivots(k, floor));
}

// These return a lock's mass from its inverse `k`, and drop what `impulse` has
// along the axis that it leaves free.
HWY_INLINE WideSymmetric LockMass(PartCode code, const WideQuad& frame,
                                  const WideSymmetric& k, Wide floor,
                                  WideVector& impulse) {
  if (code.axes == 7) return Inverse(k, floor);
  const int free = FirstOutside(code.axes);
  const WideVector x = AxisOf(frame, (free + 1) % 3);
  const WideVector y = AxisOf(frame, (free + 2) % 3);
  const WideVector of_y = k * y;
  const WideSymmetric2 local =
      Inverse(WideSymmetric2{Dot(x, k * x), Dot(y, of_y), Dot(x, of_y)}, floor);
  impulse = AddScaled(x * Dot(x, impulse), y, Dot(y, impulse));
  const WideVector p = AddScaled(x * local.xx, y, local.xy);
  const WideVector q = AddScaled(x * local.xy, y, local.yy);
  return {Fused(p.x, x.x, q.x * y.x), Fused(p.y, x.y, q.y * y.y),
          Fused(p.z, x.z, q.z * y.z), Fused(p.x, x.y, q.x * y.y),
          Fused(p.x, x.z, q.x * y.z), Fused(p.y, x.z, q.y * y.z)};
}

HWY_INLINE WideSymmetric2 LockMass(PartCode code, const WideRotation2& frame,
                                   const WideSymmetric2& k, Wide floor,
                                   WideVector2& impulse) {
  if (!code.linear()) return {Reciprocal(k.xx, floor), Zeros(), Zeros()};
  if ((code.axes & 3) == 3) return Inverse(k, floor);
  const WideVector2 axis = AxisOf(frame, FirstOf(code.axes));
  const WideVector2 scaled = axis * Reciprocal(Dot(axis, k * axis), floor);
  impulse = axis * Dot(axis, impulse);
  return {scaled.x * axis.x, scaled.y * axis.y, scaled.x * axis.y};
}

// Its methods are given the code, so that a caller which knows it gets the
// arithmetic for that code alone.
template <typename S>
struct alignas(CacheLine) WidePart {
  using Vector = S::Vector;
  using Matrix = S::Matrix;

  HWY_INLINE Mask IsHard(bool relax) const {
    return relax ? rigid > Zeros() : hn::FirstN(Tag(), 0);
  }

  // The force or torque that the impulse stands for, times the substep.
  HWY_INLINE Vector WorldImpulse(PartCode code) const {
    return code.lock() ? impulse : direction * impulse.x;
  }

  // `response` is the pair's inverse mass at the anchor, or its inverse
  // inertia.
  HWY_INLINE void Update(PartCode code, const WideFrames<S>& frames,
                         const Matrix& response) {
    const Wide floor = Fused(Splat(1e-7F), Trace(response), Splat(1e-30F));
    if (code.lock()) {
      error = frames.Error(code);
      mass = LockMass(code, frames.a, AddToDiagonal(response, compliance),
                      floor, impulse);
      return;
    }
    const WideReading<S> reading = frames.Read(code, error.x);
    error.x = reading.value;
    direction = reading.direction;
    const Wide inverse = Dot(direction, response * direction);
    mass.xx =
        hn::IfThenElseZero(inverse > floor, Reciprocal(inverse + compliance));
  }

  // How far a lock or a limit is from being met; negative within a limit.
  HWY_INLINE Wide Violation(PartCode code) const {
    return code.lock() ? Norm(error) : Larger(low - error.x, error.x - high);
  }

  // The speed at which a rigid part asks to close.
  HWY_INLINE Wide Bias(PartCode code) const {
    return rigid * bias_rate * Violation(code);
  }

  // The change of speed that the impulse alone makes.
  HWY_INLINE Wide Load(PartCode code, const Matrix& response) const {
    const Vector pull = response * WorldImpulse(code);
    return code.lock() ? Norm(pull) : hn::Abs(Dot(pull, direction));
  }

  // A motor never works against the limit of its own axis: it slows so as to
  // arrive, and from outside it helps the limit to close. Whatever its force,
  // the two then have nothing to fight over.
  HWY_INLINE void StopAtLimits(float substep_rate, float closing_speed) {
    constexpr float kClosingShare = 0.1F;
    const auto most_towards = [&](Wide gap) PHYSD_INLINE_LAMBDA {
      return Larger(gap * Splat(substep_rate),
                    Larger(gap * Splat(kClosingShare * substep_rate),
                           Splat(-closing_speed)));
    };
    motor_velocity =
        Larger(Smaller(target_velocity, most_towards(high - error.x)),
               hn::Neg(most_towards(error.x - low)));
  }

  // What a row that is not a limit aims at.
  HWY_INLINE Wide TargetVelocity(PartCode code) const {
    return code.kind == PartKind::kMotor ? motor_velocity : target_velocity;
  }

  // Bodies that were joined far apart are drawn together, not flung: past the
  // error that its load explains, a rigid part is hard and closes at a set
  // speed. That must outrun `drift`, at which whirling bodies leave their
  // circle.
  HWY_INLINE void LimitBias(Wide bias, Wide load, Wide drift,
                            float closing_speed) {
    const Wide speed = Splat(closing_speed) + Smaller(load, drift);
    const Mask far = bias > Fused(load, (Splat(1) - share) / share, speed);
    bias_share = hn::IfThenElse(far, speed * Reciprocal(bias), Splat(1));
  }

  HWY_INLINE Wide ShareUnless(Mask whole) const {
    return hn::IfThenElse(hn::Or(whole, bias_share < Splat(1)), Splat(1),
                          share);
  }

  HWY_INLINE Wide RateUnless(Mask hard) const {
    return hn::IfThenZeroElse(hard, bias_rate * bias_share);
  }

  // These return the change of WorldImpulse(). Relaxation makes a rigid part
  // hard, and goes on with a spring's equation from the error before the move.

  HWY_INLINE Vector SolveLock(const Vector& velocity, const Vector& old_error,
                              bool relax) {
    const Mask hard = IsHard(relax);
    const Vector excess = AddScaled(AddScaled(velocity, impulse, compliance),
                                    old_error, RateUnless(hard));
    const Vector next = (impulse - mass * excess) * ShareUnless(hard);
    const Vector change = next - impulse;
    impulse = next;
    return change;
  }

  HWY_INLINE Vector SolveRow(PartCode code, const Vector& velocity,
                             Wide old_value, float substep_rate, bool relax) {
    const Wide speed = Fused(compliance, impulse.x, Dot(direction, velocity));
    const Mask hard = IsHard(relax);
    Wide next;
    if (code.kind == PartKind::kLimit) {
      const Wide value = hn::IfThenElse(hard, error.x, old_value);
      next = HoldEnd(value - low, speed, impulse.x, hard, substep_rate) -
             HoldEnd(high - value, hn::Neg(speed), hn::Neg(impulse.x), hard,
                     substep_rate);
    } else {
      const Wide excess = Fused(RateUnless(hard), old_value - low,
                                speed - TargetVelocity(code));
      next = Clamped(FusedMinus(mass.xx, excess, impulse.x) * ShareUnless(hard),
                     max_impulse);
    }
    const Wide change = next - impulse.x;
    impulse.x = next;
    return direction * change;
  }

  // The impulse of one end of a limit. Like a contact, it lets a gap close.
  HWY_INLINE Wide HoldEnd(Wide gap, Wide speed, Wide last, Mask hard,
                          float substep_rate) const {
    const Mask apart = gap > Zeros();
    const Wide rate =
        hn::IfThenElse(apart, Splat(substep_rate), RateUnless(hard));
    const Mask whole = hn::Or(hard, hn::And(apart, rigid > Zeros()));
    return Larger(
        FusedMinus(mass.xx, Fused(gap, rate, speed), last) * ShareUnless(whole),
        Zeros());
  }

  PartCode stored_code;

  // As in JointPart; `share` is 1 / (1 + relative compliance).
  Wide bias_rate, compliance, share, rigid;
  // Below 1 while the part is far from closed.
  Wide bias_share;
  // A row uses only the first number of these.
  Vector impulse, error;
  Matrix mass;

  // For a row.
  Vector direction;
  Wide low, high, target_velocity, max_impulse;
  Wide motor_velocity;
};

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
