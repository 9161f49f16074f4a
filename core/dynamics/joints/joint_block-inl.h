// A block of joints: filling it, following its bodies, and reading the results
// out. Included once for each SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_JOINTS_JOINT_BLOCK_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_BLOCK_INL_H_
#undef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_BLOCK_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_JOINTS_JOINT_BLOCK_INL_H_
#endif

#include <algorithm>
#include <array>
#include <span>

#include "core/base/tolerances.h"
#include "core/dynamics/joints/joint_parts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

struct Wrench {
  WideVector force, torque;
};

// Its parts follow it in the storage.
struct alignas(CacheLine) JointBlock {
  HWY_INLINE std::span<WidePart> parts() {
    return {reinterpret_cast<WidePart*>(this + 1), part_count};
  }

  HWY_INLINE Wrench Impulses() {
    Wrench sum = {ZeroVector(), ZeroVector()};
    for (const WidePart& part : parts()) {
      if (part.code.linear()) {
        sum.force = sum.force + part.WorldImpulse();
      } else {
        sum.torque = sum.torque + part.WorldImpulse();
      }
    }
    return sum;
  }

  HWY_INLINE WideSymmetric Response(const PartCode& code) const {
    return code.linear() ? ResponseAtArm(a) + ResponseAtArm(b)
                         : a.mass.angular + b.mass.angular;
  }

  // The part of the gap that lengthens a's lever. An error must not: a light
  // body on a long one would be whirled round when its partner is teleported.
  HWY_INLINE WideVector Slide(const WideFrames& frames) const {
    if (locked_axes == 0) return frames.gap;
    return frames.gap - frames.Project(frames.gap, locked_axes);
  }

  // These three fit in one lane: see narrow_blocks-inl.h.
  uint8_t part_count;
  // The linear axes that are locked together.
  uint8_t locked_axes;
  // False for a plain ball joint, whose frames' axes do not matter.
  bool has_axes;
  WideSide a, b;
  // As the step began.
  WideVector first_arm_a, first_arm_b;
  WideFrames first_frames;
  Wrench total;
};

// Spare lanes repeat the first joint, between no bodies, and are not stored.
HWY_INLINE Records<Joint> RecordsOf(State& state, const JointBatch& batch) {
  Records<Joint> records;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    records.of_lane[lane] =
        &state
             .joints[batch.joints[lane < batch.joints.size() ? lane : 0].joint];
  }
  return records;
}

HWY_INLINE Records<JointPart> PartsOf(const Records<Joint>& joints,
                                      size_t index) {
  Records<JointPart> parts;
  for (size_t lane = 0; lane < kLanes; ++lane)
    parts.of_lane[lane] = &joints.of_lane[lane]->parts[index];
  return parts;
}

HWY_INLINE void LoadBodies(const SolverContext& context,
                           const Records<Joint>& joints, size_t count,
                           JointBlock& block) {
  Records<const Body> bodies_a;
  Records<const Body> bodies_b;
  std::array<Vec3, kLanes> offsets;
  block.a.slots.Clear();
  block.b.slots.Clear();
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const Body& a = context.state->bodies[joints.of_lane[lane]->body_a];
    const Body& b = context.state->bodies[joints.of_lane[lane]->body_b];
    bodies_a.of_lane[lane] = &a;
    bodies_b.of_lane[lane] = &b;
    block.a.slots.Set(lane, lane < count ? context.PlaceOf(a.slot) : 0,
                      a.dynamic());
    block.b.slots.Set(lane, lane < count ? context.PlaceOf(b.slot) : 0,
                      b.dynamic());
    offsets[lane] = b.center - a.center + joints.of_lane[lane]->fixed_offset;
  }
  const WideQuad rotation_a = bodies_a.Load(&Body::rotation);
  const WideQuad rotation_b = bodies_b.Load(&Body::rotation);
  const auto [arm_a, response_a] =
      joints.Load(&Joint::arm_a, &Joint::response_a);
  const auto [arm_b, response_b] =
      joints.Load(&Joint::arm_b, &Joint::response_b);
  block.a.mass.Load(*context.bodies, block.a.slots, response_a);
  block.b.mass.Load(*context.bodies, block.b.slots, response_b);
  block.first_arm_a = Rotate(rotation_a, arm_a);
  block.first_arm_b = Rotate(rotation_b, arm_b);
  const WideQuad offset =
      LoadQuads([&](size_t lane) HWY_ATTR { return &offsets[lane]; });
  block.first_frames.gap = offset.xyz + block.first_arm_b - block.first_arm_a;
  if (block.has_axes) {
    block.first_frames.a = rotation_a * joints.Load(&Joint::frame_a);
    block.first_frames.b = rotation_b * joints.Load(&Joint::frame_b);
  }
  block.a.arm = block.first_arm_a + block.Slide(block.first_frames);
  block.b.arm = block.first_arm_b;
}

// A part is compiled for a configured substep h. A spring of stiffness k and
// damping c has bias_rate = k / (c + h k) and compliance = 1 / (h (c + h k)),
// so a shorter substep scales both by the change of that sum. A rigid part gets
// stiffer with the rate.
HWY_INLINE void LoadPart(const SolverContext& context,
                         const Records<JointPart>& records, WidePart& part) {
  part.code = records.of_lane[0]->code;
  const auto [bias_rate, compliance, relative_compliance, rigid] =
      records.Load(&JointPart::bias_rate, &JointPart::compliance,
                   &JointPart::relative_compliance, &JointPart::rigid);
  const Wide split = Splat(context.split);
  const Wide shortening = Splat((context.split - 1) * context.substep_seconds);
  const Wide gain =
      context.split == 1
          ? split
          : hn::IfThenElse(
                rigid > Zeros(), split,
                Reciprocal(FusedMinus(bias_rate, shortening, Splat(1))));
  const Wide softening =
      hn::IfThenElse(rigid > Zeros(), Splat(1), gain * split);
  part.bias_rate = bias_rate * gain;
  part.compliance = compliance * softening;
  part.share = Splat(1) / Fused(relative_compliance, softening, Splat(1));
  part.rigid = rigid;
  const auto [impulse, value] =
      records.Load(&JointPart::impulse, &JointPart::value);
  part.impulse =
      impulse *
      Splat(context.state->settings.warm_start_coefficient / context.split);
  part.error = {value, Zeros(), Zeros()};
  if (part.lock()) return;
  const auto [low, high, target_velocity, max_impulse] =
      records.Load(&JointPart::low, &JointPart::high,
                   &JointPart::target_velocity, &JointPart::max_impulse);
  part.low = low;
  part.high = high;
  part.target_velocity =
      hn::IfThenElse(rigid > Zeros(), target_velocity, target_velocity * gain);
  part.max_impulse = max_impulse * Splat(1 / context.split);
}

// A limit on the closing speed must leave room for rotation. So this is twice
// the speed at which straight substeps take the anchors off their
// circles.
static HWY_NOINLINE Wide WhirlDrift(const SolverContext& context,
                                    const JointBlock& block,
                                    const WidePart& part) {
  const WidePair pair(block.a, block.b, context.bodies->velocities.data());
  if (!part.code.linear()) {
    return (Dot(pair.AngularOfA(), pair.AngularOfA()) +
            Dot(pair.AngularOfB(), pair.AngularOfB())) *
           Splat(context.substep_seconds);
  }
  Wide acceleration =
      Dot(pair.AngularOfA(), pair.AngularOfA()) * Length(block.a.arm) +
      Dot(pair.AngularOfB(), pair.AngularOfB()) * Length(block.b.arm);
  if (part.code.measure == Measure::kDistance) {
    const WideVector across = Cross(pair.Linear(), part.direction);
    acceleration += Dot(across, across) * Reciprocal(part.error.x);
  }
  return acceleration * Splat(context.substep_seconds);
}

HWY_INLINE float ClosingSpeed(const SolverContext& context,
                              const PartCode& code) {
  return code.linear() ? context.joint_closing_speed : kJointClosingSpin;
}

HWY_INLINE void UpdatePart(const SolverContext& context,
                           const JointBlock& block, const WideFrames& frames,
                           WidePart& part) {
  const WideSymmetric response = block.Response(part.code);
  part.Update(frames, response);
  part.bias_share = Splat(1);
  const float closing_speed = ClosingSpeed(context, part.code);
  if (part.code.kind == PartKind::kMotor) {
    part.StopAtLimits(1 / context.substep_seconds, closing_speed);
  } else if (!hn::AllFalse(Tag(), part.Bias() > Splat(closing_speed))) {
    part.LimitBias(response, WhirlDrift(context, block, part), closing_speed);
  }
}

static HWY_NOINLINE void Prepare(const SolverContext& context,
                                 const JointBatch& batch, JointBlock& block) {
  const Records<Joint> joints = RecordsOf(*context.state, batch);
  const auto& program = joints.of_lane[0]->parts;
  block.part_count = program.size();
  block.has_axes =
      program.size() != 1 ||
      program[0].code != PartCode{PartKind::kLock, Measure::kOffset, 7};
  block.locked_axes = 0;
  for (const JointPart& part : program) {
    if (part.code.kind == PartKind::kLock && part.code.linear())
      block.locked_axes = part.code.axes;
  }
  block.total = {ZeroVector(), ZeroVector()};
  LoadBodies(context, joints, batch.joints.size(), block);
  for (size_t i = 0; i < block.part_count; ++i) {
    WidePart& part = block.parts()[i];
    LoadPart(context, PartsOf(joints, i), part);
    UpdatePart(context, block, block.first_frames, part);
  }
}

// Moves the arms with the bodies, and returns the frames as they now lie.
HWY_INLINE WideFrames Follow(const Delta* deltas, JointBlock& block) {
  const WideDelta a = block.a.slots.Load(deltas);
  const WideDelta b = block.b.slots.Load(deltas);
  const WideVector swing_a = Displacement(a.turn, block.first_arm_a);
  const WideVector swing_b = Displacement(b.turn, block.first_arm_b);
  WideFrames frames = {
      a.turn, b.turn,
      block.first_frames.gap + ((b.shift - a.shift) + (swing_b - swing_a))};

  if (block.has_axes) {
    frames.a = a.turn * block.first_frames.a;
    frames.b = b.turn * block.first_frames.b;
  }
  block.a.arm = block.first_arm_a + swing_a + block.Slide(frames);
  block.b.arm = block.first_arm_b + swing_b;
  return frames;
}

// The worst strain of the rigid parts: that which their loads would cause in
// the end, and that which they have. See strain.h.
struct JointStrains {
  HWY_ALIGN float of_load[kLanes];
  HWY_ALIGN float measured[kLanes];
};

HWY_INLINE JointStrains MeasureStrains(const SolverContext& context,
                                       const Records<Joint>& joints,
                                       JointBlock& block) {
  HWY_ALIGN float sizes[kLanes];
  for (size_t lane = 0; lane < kLanes; ++lane)
    sizes[lane] = joints.of_lane[lane]->size;
  const Wide per_length = Reciprocal(hn::Load(Tag(), sizes));
  const Wide sag_per_speed =
      Splat(context.substep_seconds / Square(kRigidAnglePerSubstep));
  Wide of_load = Zeros();
  Wide measured = Zeros();
  for (const WidePart& part : block.parts()) {
    if (part.code.kind <= PartKind::kSpring) continue;
    const bool weld = part.lock() && part.code.axes == 7;
    const Wide weight =
        part.rigid * (part.code.linear() ? per_length
                                         : Splat(weld ? kWeldStrainPerRadian
                                                      : kHingeStrainPerRadian));
    of_load = Larger(
        weight * sag_per_speed * part.Load(block.Response(part.code)), of_load);
    measured = Larger(weight * part.Violation(), measured);
  }
  JointStrains strains;
  hn::Store(Smaller(of_load, Splat(kMostJointStrain)), Tag(), strains.of_load);
  hn::Store(measured, Tag(), strains.measured);
  return strains;
}

// The strain is smoothed. Effort that followed it at once would answer every
// knock, and would let a swinging chain stretch and be pulled together again in
// each swing.
HWY_INLINE void StoreStrains(const SolverContext& context,
                             const Records<Joint>& joints, size_t count,
                             JointBlock& block) {
  const float seconds = context.state->tuning.step_seconds;
  const float share = seconds / (seconds + kStrainSmoothingSeconds);
  const JointStrains strains = MeasureStrains(context, joints, block);
  for (size_t lane = 0; lane < count; ++lane) {
    // The direct solver keeps a joint until it has closed it.
    bool& misplaced = joints.of_lane[lane]->misplaced;
    misplaced = strains.measured[lane] >
                (context.direct ? kHangingTolerance : 2 * kMisplacedStrain);
    float& strain = joints.of_lane[lane]->strain;
    strain +=
        share * (context.ErrorWithNoEffort(strains.of_load[lane],
                                           strains.measured[lane], strain) -
                 strain);
  }
}

static HWY_NOINLINE void Finish(const SolverContext& context,
                                const JointBatch& batch, JointBlock& block,
                                SolverResults& results) {
  State& state = *context.state;
  const size_t count = batch.joints.size();
  const Records<Joint> joints = RecordsOf(state, batch);
  JointPart spare;
  for (size_t i = 0; i < block.part_count; ++i) {
    Records<JointPart> parts = PartsOf(joints, i);
    std::fill(parts.of_lane.begin() + count, parts.of_lane.end(), &spare);
    parts.Store({block.parts()[i].impulse * Splat(context.split),
                 block.parts()[i].error.x},
                &JointPart::impulse, &JointPart::value);
  }
  const Wide rate = Splat(1 / state.tuning.step_seconds);
  const WideVector force = Clamped(block.total.force * rate, Splat(kHuge));
  const WideVector torque = Clamped(block.total.torque * rate, Splat(kHuge));
  Vec3 spare_load;
  StoreQuads({force, Zeros()}, [&](size_t lane) HWY_ATTR {
    return lane < count ? &joints.of_lane[lane]->force : &spare_load;
  });
  StoreQuads({torque, Zeros()}, [&](size_t lane) HWY_ATTR {
    return lane < count ? &joints.of_lane[lane]->torque : &spare_load;
  });
  StoreStrains(context, joints, count, block);
  for (size_t lane = 0; lane < count; ++lane) {
    const Joint& joint = *joints.of_lane[lane];
    if (joint.breakable && (length(joint.force) > joint.break_force ||
                            length(joint.torque) > joint.break_torque)) {
      results.broken_joints.push_back(batch.joints[lane].joint);
    }
  }
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
