// Stores a block's results in its manifolds. Included once for each SIMD
// target.
#if defined(PHYSD_CORE_DYNAMICS_CONTACT_RESULTS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_CONTACT_RESULTS_INL_H_
#undef PHYSD_CORE_DYNAMICS_CONTACT_RESULTS_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_CONTACT_RESULTS_INL_H_
#endif

#include <algorithm>
#include <array>

#include "core/dynamics/contact_block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

HWY_INLINE void AskForResults(const ContactBatch& batch) {
  for (const ListedManifold& listed : batch.manifolds) {
    __builtin_prefetch(listed.manifold);
    __builtin_prefetch(&listed.manifold->total_impulse);
    __builtin_prefetch(&listed.manifold->twist_impulse);
  }
}

// A soft point settles where bias_rate * sag = relative_compliance * impulse /
// mass.
template <typename S>
HWY_INLINE Wide MeasureSags(const SolverContext& context,
                            const Records<Manifold>& records,
                            const ContactBlock<S>& block,
                            const ContactMasses<S>& masses, Wide separation) {
  const SoftConstraint& soft =
      block.header.ground() ? context.ground_contact : context.contact;
  Wide load = Zeros();
  ForEachPoint(block.header.point_count, [&](int i) PHYSD_INLINE_LAMBDA {
    const WidePoint<S>& point = block.points[i];
    load = Larger(
        point.impulse * point.Of(ResponseAt(point.at, masses.coupling)), load);
  });
  HWY_ALIGN float last[kLanes] = {};
  if (context.has_effort()) {
    for (size_t lane = 0; lane < kLanes; ++lane)
      last[lane] = std::max(records.of_lane[lane]->sag, 0.0F);
  }
  return ErrorWithNoEffort(
      context,
      Smaller(load * Splat(soft.relative_compliance / soft.bias_rate),
              Splat(kFarGap)),
      Larger(hn::Neg(separation), Zeros()), hn::Load(Tag(), last));
}

// A touch starts with an impulse or an overlap, and lasts within the tolerance.
HWY_INLINE void NoteTouches(const ContactBatch& batch, Wide total,
                            Wide separation, Wide sag, float tolerance,
                            SolverResults& results) {
  const Mask pressed = total > Zeros();
  uint32_t starts = ~LanesOutside(hn::Or(pressed, separation < Zeros()));
  uint32_t lasts =
      ~LanesOutside(hn::Or(pressed, separation < Splat(tolerance)));
  HWY_ALIGN float sags[kLanes];
  hn::Store(sag, Tag(), sags);
  const float* next_sag = sags;
  for (const ListedManifold& listed : batch.manifolds) {
    Manifold& manifold = *listed.manifold;
    const bool touched = manifold.touching;
    const bool touching = ((touched ? lasts : starts) & 1) != 0;
    starts >>= 1;
    lasts >>= 1;
    manifold.sag = *next_sag++;
    manifold.touching = touching;
    if (HWY_UNLIKELY(
            touching != touched ||
            ((manifold.flags & Manifold::kReportsImpacts) && touching)))
      results.contacts.push_back(manifold.contact);
    // A ghost starts no touch, but one may last over it.
    if (HWY_UNLIKELY(manifold.IsGhost()))
      manifold.last_separation = manifold.LeastSeparation();
  }
}

// The cut-off also hides the sign of a zero, which may depend on the other
// lanes.
template <typename S>
HWY_INLINE void StoreImpulses(const SolverContext& context,
                              const Records<Manifold>& records,
                              const ContactBlock<S>& block) {
  const Wide split = Splat(context.split);
  std::array<Wide, 4> impulses = {};
  ForEachPoint(block.header.point_count, [&](int i) PHYSD_INLINE_LAMBDA {
    impulses[i] = CutOff(block.points[i].impulse * split, kLeastImpulse);
  });
  WideQuad friction = {
      CutOff(S::Lift(block.Axes().Unflatten(block.sliding_impulse)) * split,
             kLeastImpulse),
      Zeros()};
  if constexpr (!S::kPlanar)
    friction.w = CutOff(block.twist.impulse * split, kLeastImpulse);
  StoreOctet({WideQuad{{impulses[0], impulses[1], impulses[2]}, impulses[3]},
              friction},
             records, &Manifold::normal_impulse, &Manifold::friction_impulse,
             &Manifold::twist_impulse);
  if (block.header.Has(Manifold::kResistsRolling)) {
    records.Store(
        {CutOff(S::Lift(block.rolling_impulse) * split, kLeastImpulse),
         block.rolling_resistance},
        &Manifold::rolling_impulse, &Manifold::rolling_resistance);
  }
}

// The lanes past the batch go to `spare`.
template <typename S>
HWY_NOINLINE void StoreResults(const SolverContext& context,
                               const ContactBatch& batch,
                               const ContactBlock<S>& block,
                               const ContactMasses<S>& masses, Manifold& spare,
                               SolverResults& results) {
  Records<Manifold> records;
  records.of_lane.fill(&spare);
  std::ranges::transform(batch.manifolds, records.of_lane.begin(),
                         &ListedManifold::manifold);
  StoreImpulses(context, records, block);
  Wide total = Zeros();
  Wide approach = Zeros();
  Wide separation = Splat(kFarGap);
  ForEachPoint(block.header.point_count, [&](int i) PHYSD_INLINE_LAMBDA {
    const WidePoint<S>& point = block.points[i];
    total += point.total_impulse;
    approach = Larger(
        approach, hn::IfThenElseZero(point.total_impulse > Zeros(),
                                     hn::Neg(point.Of(block.first_opening))));
    separation = Smaller(separation, point.separation);
  });
  WideQuad found = {
      {Smaller(total, Splat(kHuge)), approach + Zeros(), separation}, Zeros()};
  if constexpr (!S::kPlanar) found.w = block.twist.radius;
  records.Store(found, &Manifold::total_impulse, &Manifold::approach_speed,
                &Manifold::last_separation, &Manifold::twist_radius);
  NoteTouches(batch, found.xyz.x, separation,
              MeasureSags(context, records, block, masses, separation),
              context.state->tuning.contact_tolerance, results);
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
