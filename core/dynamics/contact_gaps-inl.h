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
template <typename S>
HWY_INLINE S::Vector GapChange(const SolverBodies& bodies, ContactHeader header,
                               const ContactAxes<S>& axes,
                               const ContactBlock<S>& block,
                               typename S::Vector& shift) {
  const WideDelta<S> of_b = block.b.slots.template LoadDelta<S>(bodies);
  shift = of_b.shift;
  auto tilt = Displacement(Conjugate(of_b.turn), axes.normal);
  Wide center =
      Dot(tilt, AddScaled(block.b.arm, axes.normal, block.rolling_radius_b));
  if (header.a_moves()) {
    const WideDelta<S> of_a = block.a.slots.template LoadDelta<S>(bodies);
    const auto tilt_a = Displacement(Conjugate(of_a.turn), axes.normal);
    shift = shift - of_a.shift;
    center -= Dot(tilt_a, SubtractScaled(block.a.arm, axes.normal,
                                         block.rolling_radius_a));
    tilt = tilt - tilt_a;
  }
  return Join(center + Dot(axes.normal, shift), axes.Flatten(tilt));
}

// Brings the points' gaps up to date, and returns the least gap that relaxation
// is to assume. A manifold that has not arrived by the end of the step keeps
// its speed: the next step needs that for the bounce.
template <typename S>
HWY_INLINE Wide FollowGaps(const SolverContext& context, ContactHeader header,
                           const ContactAxes<S>& axes, bool last,
                           ContactBlock<S>& block, typename S::Vector& shift) {
  const auto change = GapChange(*context.bodies, header, axes, block, shift);
  Wide nearest = Splat(kFarGap);
  ForEachPoint(header.point_count, [&](int i) PHYSD_INLINE_LAMBDA {
    WidePoint<S>& point = block.points[i];
    point.separation = point.first_separation +
                       (header.point_count == 1 ? change.x : point.Of(change));
    nearest = Smaller(nearest, point.separation);
  });
  if (!last) return Zeros();
  return hn::IfThenElseZero(
      nearest > Splat(0.5F * context.state->tuning.near_gap), Splat(kFarGap));
}

// A slow hit bounces only if it is a new one, and if gravity would not bring it
// back within two steps. So a body that is settling comes to rest.
template <typename S>
HWY_INLINE Wide LeastBouncingSpeed(const SolverContext& context,
                                   const ContactBlock<S>& block, Wide gain_of_a,
                                   Wide gain_of_b) {
  const Tuning& tuning = context.state->tuning;
  const Wide fast = Splat(kFastHitSpeed * tuning.length_unit);
  const Wide fall = Larger(hn::Abs(gain_of_a), hn::Abs(gain_of_b)) *
                    Splat(tuning.step_seconds / context.substep_seconds);
  const Wide settling =
      Select(block.earlier_load > Zeros(), fast,
             Smaller(fall * Reciprocal(block.restitution), fast));
  return Larger(settling, Splat(tuning.restitution_threshold));
}

// Sets each point's bias to minus the speed at which it should leave, and
// returns the lanes that bounce. Velocities lag positions by half a substep.
template <typename S>
HWY_INLINE Mask FindBounces(const SolverContext& context,
                            const ContactBlock<S>& block,
                            std::array<Wide, 4>& biases) {
  const Tuning& tuning = context.state->tuning;
  const SolverBodies& bodies = *context.bodies;
  const int count = block.header.point_count;
  const Wide gain_of_a =
      Dot(block.normal,
          block.a.slots.template LoadVelocity<S>(bodies, bodies.gains).linear);
  const Wide gain_of_b =
      Dot(block.normal,
          block.b.slots.template LoadVelocity<S>(bodies, bodies.gains).linear);
  const Wide gain = gain_of_a - gain_of_b;
  const Wide least_speed =
      LeastBouncingSpeed(context, block, gain_of_a, gain_of_b);
  const Wide lag = gain * Splat(0.5F);
  Wide total = Zeros();
  for (int i = 0; i < count; ++i) total += block.points[i].total_impulse;
  Mask any = hn::FirstN(Tag(), 0);
  for (int i = 0; i < count; ++i) {
    const WidePoint<S>& point = block.points[i];
    // Three corners can take the whole of an impact that reached four.
    const Mask struck = hn::Or(
        point.total_impulse > Zeros(),
        hn::And(total > Zeros(), point.separation < Splat(tuning.near_gap)));
    const Wide start = Larger(lag - point.Of(block.first_opening), Zeros());
    const Wide gap =
        hn::IfThenElseZero(struck, Larger(point.first_separation, Zeros()));
    const Wide speed = hn::Sqrt(Larger(
        Fused(start, start, gain * gap * Splat(2 * context.substep_rate)),
        Zeros()));
    const Mask bounces = hn::And(hn::And(struck, block.restitution > Zeros()),
                                 speed > least_speed);
    const Wide hold = hn::IfThenElseZero(
        point.separation > Splat(tuning.near_gap), Splat(kFarGap));
    biases[i] =
        Select(bounces, hn::Neg(Fused(block.restitution, speed, lag)), hold);
    any = hn::Or(any, bounces);
  }
  return any;
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
