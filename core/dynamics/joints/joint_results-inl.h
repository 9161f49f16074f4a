// Stores a block's results in its joints. Included once for each SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_JOINTS_JOINT_RESULTS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_RESULTS_INL_H_
#undef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_RESULTS_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_JOINTS_JOINT_RESULTS_INL_H_
#endif

#include <algorithm>
#include <cstdint>

#include "core/dynamics/joints/joint_loading-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// The worst strain of the rigid parts: that which their loads would cause in
// the end, and that which they have. See strain.h.
struct JointStrains {
  Wide of_load, measured;
};

template <typename S>
HWY_INLINE JointStrains MeasureStrains(const SolverContext& context, Wide size,
                                       JointHeader header,
                                       JointBlock<S>& block) {
  const Wide per_length = Reciprocal(size);
  const Wide sag_per_speed =
      Splat(context.substep_seconds / Square(kRigidAnglePerSubstep));
  Wide of_load = Zeros();
  Wide measured = Zeros();
  block.ForEachPart(
      header, [&](PartCode code, const WidePart<S>& part) PHYSD_INLINE_LAMBDA {
        if (code.kind <= PartKind::kSpring) return;
        const bool weld = code.lock() && code.axes == 7;
        const Wide weight =
            part.rigid * (code.linear() ? per_length
                                        : Splat(weld ? kWeldStrainPerRadian
                                                     : kHingeStrainPerRadian));
        of_load = Larger(
            weight * sag_per_speed * part.Load(code, block.Response(code)),
            of_load);
        measured = Larger(weight * part.Violation(code), measured);
      });
  return {Smaller(of_load, Splat(kMostJointStrain)), measured};
}

// The strain is smoothed. Effort that followed it at once would answer every
// knock, and would let a swinging chain stretch and be pulled together again in
// each swing.
template <typename S>
HWY_INLINE void StoreStrains(const SolverContext& context,
                             const Records<Joint>& joints, size_t count,
                             JointHeader header, JointBlock<S>& block) {
  const float seconds = context.state->tuning.step_seconds;
  const Wide share = Splat(seconds / (seconds + kStrainSmoothingSeconds));
  const auto [last, least, size, break_force] = joints.Load(
      &Joint::strain, &Joint::least_strain, &Joint::size, &Joint::break_force);
  const auto [of_load, measured] = MeasureStrains(context, size, header, block);
  HWY_ALIGN float strains[kLanes];
  hn::Store(
      CutOff(Fused(share,
                   ErrorWithNoEffort(context, of_load, measured, last) - last,
                   last),
             kLeastStrain),
      Tag(), strains);
  // The direct solver keeps a joint until it has closed it.
  const uint32_t placed =
      LanesOutside(measured > Splat(context.direct ? kHangingTolerance
                                                   : 2 * kMisplacedStrain));
  for (size_t lane = 0; lane < count; ++lane) {
    joints.of_lane[lane]->misplaced = (placed >> lane & 1) == 0;
    joints.of_lane[lane]->strain = strains[lane];
  }
}

template <typename S>
HWY_INLINE void StoreImpulses(const SolverContext& context,
                              const Records<Joint>& joints, size_t count,
                              JointHeader header, JointBlock<S>& block) {
  Records<JointPart> parts = FirstPartsOf(joints);
  JointPart spare;
  block.ForEachPart(
      header, [&](PartCode code, const WidePart<S>& part) PHYSD_INLINE_LAMBDA {
        std::fill(parts.of_lane.begin() + count, parts.of_lane.end(), &spare);
        const WideVector impulse =
            !code.lock()    ? WideVector{part.impulse.x, Zeros(), Zeros()}
            : code.linear() ? S::Lift(part.impulse)
                            : S::Lift(ToSpin(part.impulse));
        parts.Store({CutOff(impulse * Splat(context.split), kLeastImpulse),
                     code.lock() ? Zeros() : part.error.x},
                    &JointPart::impulse, &JointPart::value);
        GoToNextParts(parts);
      });
}

template <typename S>
HWY_INLINE void StoreResults(const SolverContext& context,
                             const JointBatch& batch, JointHeader header,
                             JointBlock<S>& block, SolverResults& results) {
  const size_t count = batch.joints.size();
  const Records<Joint> joints = RecordsOf(*context.state, batch);
  StoreImpulses(context, joints, count, header, block);
  StoreStrains(context, joints, count, header, block);
  const Wide rate = Splat(1 / context.state->tuning.step_seconds);
  const LaneQuads forces(
      {Clamped(S::Lift(block.total.force) * rate, Splat(kHuge)), Zeros()});
  const LaneQuads torques(
      {header.has_axes
           ? Clamped(S::Lift(block.total.torque) * rate, Splat(kHuge))
           : ZeroVector(),
       Zeros()});
  for (size_t lane = 0; lane < count; ++lane) {
    Joint& joint = *joints.of_lane[lane];
    joint.force = Vec3(forces[lane]);
    joint.torque = Vec3(torques[lane]);
    if (HWY_UNLIKELY(joint.breakable) &&
        (length(joint.force) > joint.break_force ||
         length(joint.torque) > joint.break_torque))
      results.broken_joints.push_back(batch.joints[lane].joint);
  }
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
