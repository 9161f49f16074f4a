// What each pass does with a block of manifolds. Included once for each SIMD
// target.
//
// The block's header comes as a value. A caller that has tested its count of
// points thereby gets code for that count alone, and one point needs half the
// arithmetic. The terms that it leaves out are zero, so no result depends on
// it.
#if defined(PHYSD_CORE_DYNAMICS_CONTACT_PASSES_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_CONTACT_PASSES_INL_H_
#undef PHYSD_CORE_DYNAMICS_CONTACT_PASSES_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_CONTACT_PASSES_INL_H_
#endif

#include <array>

#include "core/dynamics/contact_gaps-inl.h"
#include "core/dynamics/contact_masses-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// What a pass wants of a point: an opening speed of -bias, with `share` of the
// impulse which that needs.
struct Aim {
  Wide bias;
  Wide share;
};

// Solves a block's points one after another, and then pushes the bodies.
template <typename S>
class PointSolver {
 public:
  HWY_INLINE PointSolver(ContactHeader header, const ContactAxes<S>& axes,
                         const ContactMasses<S>& masses, WidePair<S>& pair)
      : single_(header.point_count == 1),
        axes_(axes),
        masses_(masses),
        pair_(pair),
        opening_(axes.Opening(pair.Linear(), pair.Angular())) {}

  HWY_INLINE Wide mass(int i) const { return masses_.points[i]; }

  // Only the last product waits for the point before.
  HWY_INLINE Wide Wanted(int i, const WidePoint<S>& point, const Aim& aim,
                         Wide impulse) const {
    return Larger(
        FusedMinus(mass(i) * aim.share,
                   single_ ? opening_.x : point.Of(opening_),
                   FusedMinus(mass(i), aim.bias, impulse) * aim.share),
        Zeros());
  }

  HWY_INLINE void Change(const WidePoint<S>& point, Wide next, Wide& impulse) {
    const Wide change = next - impulse;
    opening_ =
        AddScaled(opening_, ResponseAt(point.at, masses_.coupling), change);
    load_ = Join(load_.x + change, AddScaled(Rest(load_), point.at, change));
    impulse = next;
  }

  HWY_INLINE Wide added_load() const { return load_.x; }

  HWY_INLINE void Apply() {
    pair_.Apply(axes_.normal * load_.x,
                single_ ? typename S::Spin{} : axes_.Tilting(load_));
  }

 private:
  bool single_;
  const ContactAxes<S>& axes_;
  const ContactMasses<S>& masses_;
  WidePair<S>& pair_;
  S::Vector opening_;
  S::Vector load_ = {};
};

// One round is enough for a steady load, but would tip a box that lands flat,
// so a manifold that is struck gets more. `before` is the load that it had.
template <typename S, typename AimOf>
HWY_INLINE void SettleImpacts(const Tuning& tuning, int count, Wide before,
                              AimOf aim_of, ContactBlock<S>& block,
                              PointSolver<S>& solver) {
  constexpr int kMostRounds = 8;
  const Wide impact = hn::Abs(solver.added_load());
  const Wide steady =
      Smaller(Splat(kImpactLoadShare) * before,
              solver.mass(0) * Splat(kImpactSpeed * tuning.length_unit));
  Mask unsettled = hn::And(impact > steady,
                           block.points[1].separation < Splat(0.5F * kFarGap));
  for (int round = 0; round < kMostRounds && !hn::AllFalse(Tag(), unsettled);
       ++round) {
    // Otherwise the first round would spill all that it works out, for this
    // one.
    asm volatile("" ::: "memory");
    Wide changes = Zeros();
    ForEachPoint(count, [&](int i) PHYSD_INLINE_LAMBDA {
      WidePoint<S>& point = block.points[i];
      const Wide next = Select(
          unsettled, solver.Wanted(i, point, aim_of(point), point.impulse),
          point.impulse);
      changes += hn::Abs(next - point.impulse);
      solver.Change(point, next, point.impulse);
    });
    unsettled = changes > Splat(kImpactResidualShare) * impact;
  }
}

// Returns the sum of the impulses.
template <typename S, typename AimOf>
HWY_INLINE Wide SolvePoints(const Tuning& tuning, ContactHeader header,
                            const ContactAxes<S>& axes, Lookahead ahead,
                            AimOf aim_of, const ContactMasses<S>& masses,
                            ContactBlock<S>& block, WidePair<S>& pair) {
  PointSolver<S> solver(header, axes, masses, pair);
  Wide before = Zeros();
  ForEachPoint(header.point_count, [&](int i) PHYSD_INLINE_LAMBDA {
    WidePoint<S>& point = block.points[i];
    ahead(point.impulse, point.separation);
    if (header.point_count > 1) ahead(point.at);
    before += point.impulse;
    solver.Change(point, solver.Wanted(i, point, aim_of(point), point.impulse),
                  point.impulse);
  });
  if (header.point_count > 1)
    SettleImpacts(tuning, header.point_count, before, aim_of, block, solver);
  solver.Apply();
  return Larger(before + solver.added_load(), Zeros());
}

// Has the first substep repeat the last step's impulses: see
// SolverBodies::unconstrained.
template <typename S>
HWY_INLINE void WarmStart(SolverBodies& bodies, const ContactBlock<S>& block,
                          const ContactMasses<S>& masses) {
  const ContactHeader header = block.header;
  const ContactAxes<S> axes = block.Axes();
  typename S::Vector load = {};
  ForEachPoint(header.point_count, [&](int i) PHYSD_INLINE_LAMBDA {
    load = SubtractScaled(load, Join(Splat(1), block.points[i].at),
                          block.points[i].impulse);
  });
  auto torque = axes.Tilting(load);
  if constexpr (!S::kPlanar)
    torque = SubtractScaled(torque, axes.normal, block.twist.impulse);
  if (header.Has(Manifold::kResistsRolling))
    torque = torque - block.rolling_impulse;
  WidePair<S> pair(block.a, masses.a, block.b, masses.b, header.roles(), bodies,
                   bodies.unconstrained);
  pair.Apply(axes.normal * load.x - axes.Unflatten(block.sliding_impulse),
             torque);
  pair.Store();
}

template <typename S>
HWY_INLINE void AskForSides(const SolverContext& context, ContactHeader header,
                            Lookahead ahead, ContactBlock<S>& block) {
  ahead(block.header, block.b, block.normal);
  if (header.a_moves()) ahead(block.a.slots, block.a.arm);
  AskForMasses(context, header, ahead, block);
}

// A point with a gap may close just that. One that overlaps is a soft spring.
template <typename S>
HWY_INLINE void Solve(const SolverContext& context, ContactHeader header,
                      Lookahead ahead, ContactBlock<S>& block) {
  const Tuning& tuning = context.state->tuning;
  const SoftConstraint& soft =
      header.ground() ? context.ground_contact : context.contact;
  const Wide rate = Splat(context.substep_rate);
  const Wide bias_rate = Splat(soft.bias_rate);
  const Wide share = Splat(soft.impulse_share);
  const Wide most_push = Splat(-tuning.push_out_speed);
  const auto aim_of = [&](const WidePoint<S>& point) PHYSD_INLINE_LAMBDA {
    const Mask apart = point.separation > Zeros();
    return Aim{Select(apart, point.separation * rate,
                      Larger(point.separation * bias_rate, most_push)),
               Select(apart, Splat(1), share)};
  };
  const MassNeeds needs = {.coupling = header.point_count > 1,
                           .friction = false};
  ContactMasses<S> spare;
  const ContactMasses<S>& masses =
      MassesOf(context, header, needs, block, spare);
  WidePair<S> pair = block.Pair(header, masses, *context.bodies);
  AskForSides(context, header, ahead, block);
  if (!S::kPlanar && header.point_count > 1) ahead(block.tangent);
  SolvePoints(tuning, header, block.Axes(), ahead, aim_of, masses, block, pair);
  AskForResponses(context, header, needs, ahead, block);
  pair.Store();
}

// The twist must see what sliding friction has just done. If both answered the
// same velocities, a patch that is off centre would never stop shaking. Returns
// the torque to apply.
HWY_INLINE WideVector SolveTwist(const WideVector& normal,
                                 const WideVector& spin,
                                 const WideVector2& sliding_change, Wide limit,
                                 const TwistMass& inertia, WideTwist& twist) {
  const Wide speed =
      Fused(inertia.by_sliding.x, sliding_change.x,
            Fused(inertia.by_sliding.y, sliding_change.y, Dot(spin, normal)));
  const Wide next = Clamped(FusedMinus(inertia.mass, speed, twist.impulse),
                            limit * twist.radius);
  const Wide change = next - twist.impulse;
  twist.impulse = next;
  return normal * change;
}

template <typename S>
HWY_INLINE void SolveFriction(ContactHeader header, const ContactAxes<S>& axes,
                              const typename S::Vector& velocity, Wide load,
                              const ContactMasses<S>& masses,
                              ContactBlock<S>& block, WidePair<S>& pair) {
  auto slide = axes.Flatten(velocity);
  if (header.Has(Manifold::kConveys)) slide = slide - block.surface_velocity;
  const Wide limit = block.friction * load;
  const auto next =
      Limited(block.sliding_impulse - masses.sliding * slide, limit);
  const auto change = next - block.sliding_impulse;
  block.sliding_impulse = next;
  typename S::Spin torque = {};
  if constexpr (!S::kPlanar) {
    if (header.point_count > 1)
      torque = SolveTwist(axes.normal, pair.Angular(), change, limit,
                          masses.twist, block.twist);
  }
  pair.Apply(axes.Unflatten(change), torque);
}

// A line search against the relative spin.
template <typename S>
HWY_INLINE void ResistRolling(ContactHeader header, Wide load,
                              const ContactMasses<S>& masses,
                              ContactBlock<S>& block, WidePair<S>& pair) {
  using Spin = S::Spin;
  const Spin spin = pair.Angular();
  Wide response = Dot(spin, masses.b.angular * spin);
  if (!header.ground()) response += Dot(spin, masses.a.angular * spin);
  const Spin wanted = SubtractScaled(block.rolling_impulse, spin,
                                     Dot(spin, spin) * Reciprocal(response));
  const Wide limit = block.rolling_resistance * load;
  // A lane with no resistance must get none, even if `wanted` has overflowed.
  const Spin next = Select(limit > Zeros(), Limited(wanted, limit), Spin{});
  pair.ApplyTorque(next - block.rolling_impulse);
  block.rolling_impulse = next;
}

// A top's tip circles its centre, and a lever that lagged behind would topple
// it. So the arm of a gyroscopic body's corner turns with the body, while that
// takes it only a short way.
template <typename S>
HWY_NOINLINE void FollowTip(const SolverBodies& bodies,
                            ContactBlock<S>& block) {
  const auto& first = block.first_arm_b;
  const auto shift =
      Displacement(block.b.slots.template LoadDelta<S>(bodies).turn, first);
  const Wide most =
      block.follows_tip * Splat(Square(kMostTipShift)) * Dot(first, first);
  block.b.arm = Select(Dot(shift, shift) < most, first + shift, first);
}

template <typename S>
HWY_INLINE void AskForFriction(ContactHeader header, Lookahead ahead,
                               const ContactBlock<S>& block) {
  ahead(block.rolling_radius_a, block.rolling_radius_b, block.friction,
        block.sliding_impulse);
  if constexpr (!S::kPlanar) {
    ahead(block.tangent);
    if (header.point_count > 1) ahead(block.twist);
  }
}

// If it is the last, it leaves all masses that the block lacks in `spare`.
template <typename S>
HWY_INLINE void Relax(const SolverContext& context, ContactHeader header,
                      bool last, Lookahead ahead, ContactBlock<S>& block,
                      ContactMasses<S>& spare) {
  const ContactAxes<S> axes = block.Axes();
  const bool has_tips = !S::kPlanar && header.Has(Manifold::kGyroscopic);
  if (HWY_UNLIKELY(has_tips)) block.b.arm = block.first_arm_b;
  typename S::Vector shift;
  const Wide least_gap = FollowGaps(context, header, axes, last, block, shift);
  if (HWY_UNLIKELY(has_tips)) FollowTip(*context.bodies, block);
  AskForSides(context, header, ahead, block);
  const Wide rate = Splat(context.substep_rate);
  const auto aim_of = [&](const WidePoint<S>& point) PHYSD_INLINE_LAMBDA {
    return Aim{Larger(point.separation, least_gap) * rate, Splat(1)};
  };
  const MassNeeds needs = {.coupling = header.point_count > 1 || last};
  const ContactMasses<S>& masses =
      MassesOf(context, header, needs, block, spare);
  WidePair<S> pair = block.Pair(header, masses, *context.bodies);
  const Wide load = SolvePoints(context.state->tuning, header, axes, ahead,
                                aim_of, masses, block, pair);
  ForEachPoint(header.point_count, [&](int i) PHYSD_INLINE_LAMBDA {
    WidePoint<S>& point = block.points[i];
    ahead(point.first_separation, point.total_impulse);
    point.total_impulse += point.impulse;
  });
  AskForFriction(header, ahead, block);
  AskForResponses(context, header, needs, ahead, block);
  if (HWY_UNLIKELY(header.Has(Manifold::kResistsRolling)))
    ResistRolling(header, load, masses, block, pair);
  // The next move should follow a chord, at the velocity of half a substep from
  // now. Its warm start will turn the velocity by a whole substep before that.
  SolveFriction(header, axes,
                pair.LinearAfter(shift, -0.5F * context.substep_seconds), load,
                masses, block, pair);
  pair.Store();
}

// The friction of a bounce starts from nothing, and leaves nothing to start the
// next step from.
template <typename S>
HWY_INLINE void RubBounces(const ContactAxes<S>& axes, Mask bounces, Wide load,
                           const ContactMasses<S>& masses,
                           ContactBlock<S>& block, WidePair<S>& pair) {
  using Tangential = S::Tangential;
  const Tangential sliding =
      Select(bounces, Tangential{}, block.sliding_impulse);
  block.sliding_impulse = Tangential{};
  [[maybe_unused]] Wide twist = Zeros();
  if constexpr (!S::kPlanar) {
    twist = hn::IfThenZeroElse(bounces, block.twist.impulse);
    block.twist.impulse = Zeros();
  }
  SolveFriction(block.header, axes, pair.Linear(), load, masses, block, pair);
  block.sliding_impulse = sliding;
  if constexpr (!S::kPlanar) block.twist.impulse = twist;
}

template <typename S>
HWY_NOINLINE void Bounce(const SolverContext& context,
                         const ContactMasses<S>& masses,
                         ContactBlock<S>& block) {
  constexpr int kRounds = 6;
  const ContactHeader header = block.header;
  std::array<Wide, 4> biases;
  const Mask bounces = FindBounces(context, block, biases);
  if (hn::AllFalse(Tag(), bounces)) return;
  const Wide share = hn::IfThenElseZero(bounces, Splat(1));
  const ContactAxes<S> axes = block.Axes();
  std::array<Wide, 4> impulses = {};
  WidePair<S> pair = block.Pair(header, masses, *context.bodies);
  PointSolver<S> solver(header, axes, masses, pair);
  for (int round = 0; round < kRounds; ++round) {
    for (int i = 0; i < header.point_count; ++i) {
      const WidePoint<S>& point = block.points[i];
      solver.Change(point,
                    solver.Wanted(i, point, {biases[i], share}, impulses[i]),
                    impulses[i]);
    }
  }
  solver.Apply();
  Wide load = Zeros();
  for (int i = 0; i < header.point_count; ++i) {
    WidePoint<S>& point = block.points[i];
    load += impulses[i];
    point.total_impulse += impulses[i];
    point.impulse = hn::IfThenZeroElse(bounces, point.impulse);
  }
  RubBounces(axes, bounces, load, masses, block, pair);
  pair.Store();
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
