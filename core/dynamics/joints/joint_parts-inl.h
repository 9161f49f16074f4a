// The parts of a block of joints. All act at frame b's origin.
// Included once for each SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_JOINTS_JOINT_PARTS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_PARTS_INL_H_
#undef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_PARTS_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_JOINTS_JOINT_PARTS_INL_H_
#endif

#include "core/dynamics/joints/joint_measures-inl.h"
#include "core/dynamics/kernels.h"
#include "core/dynamics/wide_bodies-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// The change of velocity at a side's arm, per impulse there.
HWY_INLINE WideSymmetric ResponseAtArm(const WideSide& side) {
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

// By L D L^T. A pivot below `floor` is a direction in which neither body can
// move, and gets no impulse.
HWY_INLINE WideSymmetric Inverse(const WideSymmetric& k, Wide floor) {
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

struct alignas(CacheLine) WidePart {
  HWY_INLINE bool lock() const { return code.kind == PartKind::kLock; }

  HWY_INLINE Mask IsHard(bool relax) const {
    return rigid > Splat(relax ? 0 : 1);
  }

  // The force or torque that the impulse stands for, times the substep.
  HWY_INLINE WideVector WorldImpulse() const {
    return lock() ? impulse : direction * impulse.x;
  }

  // `response` is the pair's inverse mass at the anchor, or its inverse
  // inertia.
  HWY_INLINE void Update(const WideFrames& frames,
                         const WideSymmetric& response) {
    const Wide floor = Fused(
        Splat(1e-7F), response.xx + response.yy + response.zz, Splat(1e-30F));
    if (lock()) {
      UpdateLock(frames, response, floor);
      return;
    }
    const Reading reading = frames.Read(code, error.x);
    error.x = reading.value;
    direction = reading.direction;
    const Wide inverse = Dot(direction, response * direction);
    mass.xx =
        hn::IfThenElseZero(inverse > floor, Reciprocal(inverse + compliance));
  }

  HWY_INLINE void UpdateLock(const WideFrames& frames, WideSymmetric k,
                             Wide floor) {
    error = frames.Error(code);
    k = {k.xx + compliance,
         k.yy + compliance,
         k.zz + compliance,
         k.xy,
         k.xz,
         k.yz};
    if (code.axes == 7) {
      mass = Inverse(k, floor);
      return;
    }
    const int free = WideFrames::FirstOutside(code.axes);
    const WideVector x = AxisOf(frames.a, (free + 1) % 3);
    const WideVector y = AxisOf(frames.a, (free + 2) % 3);
    const WideSymmetric local = Inverse(Sandwich(k, x, y, ZeroVector()), floor);
    mass = Sandwich(local, {x.x, y.x, Zeros()}, {x.y, y.y, Zeros()},
                    {x.z, y.z, Zeros()});
    impulse = AddScaled(x * Dot(x, impulse), y, Dot(y, impulse));
  }

  // How far a lock or a limit is from being met; negative within a limit.
  HWY_INLINE Wide Violation() const {
    return lock() ? Length(error) : Larger(low - error.x, error.x - high);
  }

  // The speed at which a rigid part asks to close.
  HWY_INLINE Wide Bias() const { return rigid * bias_rate * Violation(); }

  // The change of speed that the impulse alone makes.
  HWY_INLINE Wide Load(const WideSymmetric& response) const {
    const WideVector pull = response * WorldImpulse();
    return lock() ? Length(pull) : hn::Abs(Dot(pull, direction));
  }

  // A motor never works against the limit of its own axis: it slows so as to
  // arrive, and from outside it helps the limit to close. Whatever its force,
  // the two then have nothing to fight over.
  HWY_INLINE void StopAtLimits(float substep_rate, float closing_speed) {
    constexpr float kClosingShare = 0.1F;
    const auto most_towards = [&](Wide gap) HWY_ATTR {
      return Larger(gap * Splat(substep_rate),
                    Larger(gap * Splat(kClosingShare * substep_rate),
                           Splat(-closing_speed)));
    };
    motor_velocity =
        Larger(Smaller(target_velocity, most_towards(high - error.x)),
               hn::Neg(most_towards(error.x - low)));
  }

  // What a row that is not a limit aims at.
  HWY_INLINE Wide TargetVelocity() const {
    return code.kind == PartKind::kMotor ? motor_velocity : target_velocity;
  }

  // Bodies that were joined far apart are drawn together, not flung: past the
  // error that its load explains, a rigid part is hard and closes at a set
  // speed. That must outrun `drift`, at which whirling bodies leave their
  // circle.
  HWY_INLINE void LimitBias(const WideSymmetric& response, Wide drift,
                            float closing_speed) {
    const Wide load = Load(response);
    const Wide speed = Splat(closing_speed) + Smaller(load, drift);
    const Wide bias = Bias();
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

  HWY_INLINE WideVector SolveLock(const WideVector& velocity,
                                  const WideVector& old_error, bool relax) {
    const Mask hard = IsHard(relax);
    const WideVector excess = AddScaled(
        AddScaled(velocity, impulse, compliance), old_error, RateUnless(hard));
    const WideVector next = (impulse - mass * excess) * ShareUnless(hard);
    const WideVector change = next - impulse;
    impulse = next;
    return change;
  }

  HWY_INLINE WideVector SolveRow(const WideVector& velocity, Wide old_value,
                                 float substep_rate, bool relax) {
    const Wide speed = Fused(compliance, impulse.x, Dot(direction, velocity));
    const Mask hard = IsHard(relax);
    Wide next;
    if (code.kind == PartKind::kLimit) {
      const Wide value = hn::IfThenElse(hard, error.x, old_value);
      next = HoldEnd(value - low, speed, impulse.x, hard, substep_rate) -
             HoldEnd(high - value, hn::Neg(speed), hn::Neg(impulse.x), hard,
                     substep_rate);
    } else {
      const Wide excess =
          Fused(RateUnless(hard), old_value - low, speed - TargetVelocity());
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

  PartCode code;

  // As in JointPart; `share` is 1 / (1 + relative compliance).
  Wide bias_rate, compliance, share, rigid;
  // Below 1 while the part is far from closed.
  Wide bias_share;
  // A row uses only the first number of these.
  WideVector impulse, error;
  WideSymmetric mass;

  // For a row.
  WideVector direction;
  Wide low, high, target_velocity, max_impulse;
  Wide motor_velocity;
};

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
