// How a block's gaps change during a step, and the bounces that follow from
// that. Included once for each SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_CONTACT_GAPS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_CONTACT_GAPS_INL_H_
#undef PHYSD_CORE_DYNAMICS_CONTACT_GAPS_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_CONTACT_GAPS_INL_H_
#endif

#include <array>

#include "core/dynamics/contact_block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// How the gaps have changed since the step began. Turning the normal backwards
// serves all points at once. Round shapes are followed at their axes, so that
// rolling opens no gap. `shift` is set to how b's centre has moved from a's.
HWY_INLINE WideVector GapChange(const ContactBlock& block, const Delta* deltas,
                                WideVector& shift) {
  const WideDelta of_b = block.b.slots.Load(deltas);
  shift = of_b.shift;
  WideVector tilt = Displacement(Conjugate(of_b.turn), block.normal);
  Wide center =
      Dot(tilt, AddScaled(block.b.arm, block.normal, block.rolling_radius_b));
  if (block.a.slots.moving) {
    const WideDelta of_a = block.a.slots.Load(deltas);
    const WideVector tilt_a = Displacement(Conjugate(of_a.turn), block.normal);
    shift = shift - of_a.shift;
    center -= Dot(tilt_a, SubtractScaled(block.a.arm, block.normal,
                                         block.rolling_radius_a));
    tilt = tilt - tilt_a;
  }
  return {center + Dot(block.normal, shift), Dot(tilt, block.tangent),
          Dot(tilt, block.Bitangent())};
}

// Brings the points' gaps up to date, and returns the least gap that relaxation
// is to assume. A manifold that has not arrived by the end of the step keeps
// its speed: the next step needs that for the bounce.
HWY_INLINE Wide FollowGaps(const SolverContext& context, bool last,
                           ContactBlock& block, WideVector& shift) {
  const WideVector change =
      GapChange(block, context.bodies->deltas.data(), shift);
  Wide nearest = Splat(kFarGap);
  for (int i = 0; i < block.point_count; ++i) {
    WidePoint& point = block.points[i];
    point.separation = block.first_separation[i] + point.Of(change);
    nearest = Smaller(nearest, point.separation);
  }
  const float arrived = last ? 0.5F * context.state->tuning.near_gap : kFarGap;
  return hn::IfThenElseZero(nearest > Splat(arrived), Splat(kFarGap));
}

// A slow hit bounces only if it is a new one, and if gravity would not bring it
// back within two steps. So a body that is settling comes to rest.
HWY_INLINE Wide LeastBouncingSpeed(const SolverContext& context,
                                   const ContactBlock& block, Wide gain_of_a,
                                   Wide gain_of_b) {
  const Tuning& tuning = context.state->tuning;
  const Wide fast = Splat(kFastHitSpeed * tuning.length_unit);
  const Wide fall = Larger(hn::Abs(gain_of_a), hn::Abs(gain_of_b)) *
                    Splat(tuning.step_seconds / context.substep_seconds);
  const Wide settling =
      hn::IfThenElse(block.earlier_load > Zeros(), fast,
                     Smaller(fall * Reciprocal(block.restitution), fast));
  return Larger(settling, Splat(tuning.restitution_threshold));
}

// Sets each point's bias to minus the speed at which it should leave, and
// returns the lanes that bounce. Velocities lag positions by half a substep.
HWY_INLINE Mask FindBounces(const SolverContext& context,
                            const ContactBlock& block,
                            std::array<Wide, 4>& biases) {
  const Tuning& tuning = context.state->tuning;
  const void* forcing = &context.bodies->forcings[0].linear;
  const Wide gain_of_a = Dot(block.normal, block.a.slots.Load(forcing).xyz);
  const Wide gain_of_b = Dot(block.normal, block.b.slots.Load(forcing).xyz);
  const Wide gain = gain_of_a - gain_of_b;
  const Wide least_speed =
      LeastBouncingSpeed(context, block, gain_of_a, gain_of_b);
  const Wide lag = gain * Splat(0.5F);
  Wide total = Zeros();
  for (int i = 0; i < block.point_count; ++i) total += block.total_impulse[i];
  Mask any = hn::FirstN(Tag(), 0);
  for (int i = 0; i < block.point_count; ++i) {
    const WidePoint& point = block.points[i];
    // Three corners can take the whole of an impact that reached four.
    const Mask struck = hn::Or(
        block.total_impulse[i] > Zeros(),
        hn::And(total > Zeros(), point.separation < Splat(tuning.near_gap)));
    const Wide start = Larger(lag - point.Of(block.first_opening), Zeros());
    const Wide gap =
        hn::IfThenElseZero(struck, Larger(block.first_separation[i], Zeros()));
    const Wide speed = hn::Sqrt(Larger(
        Fused(start, start, gain * gap * Splat(2 / context.substep_seconds)),
        Zeros()));
    const Mask bounces = hn::And(hn::And(struck, block.restitution > Zeros()),
                                 speed > least_speed);
    const Wide hold = hn::IfThenElseZero(
        point.separation > Splat(tuning.near_gap), Splat(kFarGap));
    biases[i] = hn::IfThenElse(
        bounces, hn::Neg(Fused(block.restitution, speed, lag)), hold);
    any = hn::Or(any, bounces);
  }
  return any;
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
