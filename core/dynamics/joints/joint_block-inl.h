// A block of joints, and how it follows its bodies. Included once for each SIMD
// target.
#if defined(PHYSD_CORE_DYNAMICS_JOINTS_JOINT_BLOCK_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_BLOCK_INL_H_
#undef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_BLOCK_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_JOINTS_JOINT_BLOCK_INL_H_
#endif

#include <cstdint>

#include "core/base/tolerances.h"
#include "core/dynamics/joints/joint_parts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// A force and a torque, times the substep.
template <typename S>
struct Wrench {
  HWY_INLINE void Add(PartCode code, const S::Vector& impulse) {
    if (code.linear()) {
      force = force + impulse;
    } else {
      torque = torque + ToSpin(impulse);
    }
  }

  S::Vector force;
  S::Spin torque;
};

// What the joints of a block have in common. It fits in one lane: see
// narrow_blocks-inl.h. It is passed by value, so that a caller with kPinHeader
// gets code for that commonest joint alone.
struct JointHeader {
  uint8_t part_count;
  // The linear axes that are locked together.
  uint8_t locked_axes;
  // False for a pin, whose frames' axes do not matter.
  bool has_axes;
};

// A plain ball joint, or a plain hinge in a planar world.
inline constexpr PartCode kPinCode = {PartKind::kLock, Measure::kOffset, 7};
inline constexpr JointHeader kPinHeader = {1, 7, false};

// Its parts follow it in the storage.
template <typename S>
struct alignas(CacheLine) JointBlock {
  using Vector = S::Vector;

  HWY_INLINE WidePart<S>& part(size_t index) {
    return reinterpret_cast<WidePart<S>*>(this + 1)[index];
  }

  // Calls visit(code, part).
  template <typename Visit>
  HWY_INLINE void ForEachPart(JointHeader own, Visit visit) {
    for (size_t i = 0; i < own.part_count; ++i)
      visit(own.has_axes ? part(i).stored_code : kPinCode, part(i));
  }

  HWY_INLINE WidePair<S> Pair(const SolverBodies& bodies,
                              BodyArray& velocities) const {
    return {a,      a.mass,    b, b.mass, {pushed_a, pushed_b, true},
            bodies, velocities};
  }

  HWY_INLINE Wrench<S> Impulses(JointHeader own) {
    if (!own.has_axes) return {part(0).impulse, typename S::Spin{}};
    Wrench<S> sum = {};
    ForEachPart(
        own, [&](PartCode code, const WidePart<S>& each) PHYSD_INLINE_LAMBDA {
          sum.Add(code, each.WorldImpulse(code));
        });
    return sum;
  }

  HWY_INLINE S::Matrix Response(PartCode code) const {
    return code.linear() ? ResponseAtArm(a) + ResponseAtArm(b)
                         : ToPartMatrix(a.mass.angular + b.mass.angular);
  }

  // The part of the gap that lengthens a's lever. An error must not: a light
  // body on a long one would be whirled round when its partner is teleported.
  static HWY_INLINE Vector Slide(JointHeader own, const WideFrames<S>& frames) {
    if (own.locked_axes == 7) return Vector{};
    if (own.locked_axes == 0) return frames.gap;
    return frames.gap - frames.Project(frames.gap, own.locked_axes);
  }

  JointHeader header;
  WideSide<S> a;
  // As in Roles. Together they fit in one lane.
  uint16_t pushed_a, pushed_b;
  WideSide<S> b;
  // As the step began.
  Vector first_arm_a, first_arm_b;
  WideFrames<S> first_frames;
  Wrench<S> total;
};

// A limit on the closing speed must leave room for rotation. So this is twice
// the speed at which straight substeps take the anchors off their circles.
template <typename S>
HWY_INLINE Wide WhirlDrift(const SolverContext& context,
                           const JointBlock<S>& block, const WidePair<S>& pair,
                           PartCode code, const WidePart<S>& part) {
  const Wide of_a = Dot(pair.AngularOfA(), pair.AngularOfA());
  const Wide of_b = Dot(pair.AngularOfB(), pair.AngularOfB());
  if (!code.linear()) return (of_a + of_b) * Splat(context.substep_seconds);
  Wide acceleration = of_a * Norm(block.a.arm) + of_b * Norm(block.b.arm);
  if (code.measure == Measure::kDistance) {
    const auto across = Cross(pair.Linear(), part.direction);
    acceleration += Dot(across, across) * Reciprocal(part.error.x);
  }
  return acceleration * Splat(context.substep_seconds);
}

HWY_INLINE float ClosingSpeed(const SolverContext& context, PartCode code) {
  return code.linear() ? context.joint_closing_speed : kJointClosingSpin;
}

// The velocities are seldom needed, so get_pair() gives them.
template <typename S, typename GetPair>
HWY_INLINE void UpdatePart(const SolverContext& context,
                           const JointBlock<S>& block,
                           const WideFrames<S>& frames, GetPair get_pair,
                           PartCode code, WidePart<S>& part) {
  const auto response = block.Response(code);
  part.Update(code, frames, response);
  part.bias_share = Splat(1);
  const float closing_speed = ClosingSpeed(context, code);
  if (code.kind == PartKind::kMotor)
    return part.StopAtLimits(context.substep_rate, closing_speed);
  const Wide bias = part.Bias(code);
  if (HWY_LIKELY(hn::AllFalse(Tag(), bias > Splat(closing_speed)))) return;
  part.LimitBias(bias, part.Load(code, response),
                 WhirlDrift(context, block, get_pair(), code, part),
                 closing_speed);
}

// Moves the arms with the bodies, and returns the frames as they now lie.
template <typename S>
HWY_INLINE WideFrames<S> Follow(const SolverBodies& bodies, JointHeader header,
                                JointBlock<S>& block) {
  const WideDelta<S> a = block.a.slots.template LoadDelta<S>(bodies);
  const WideDelta<S> b = block.b.slots.template LoadDelta<S>(bodies);
  const auto swing_a = Displacement(a.turn, block.first_arm_a);
  const auto swing_b = Displacement(b.turn, block.first_arm_b);
  WideFrames<S> frames = {
      a.turn, b.turn,
      block.first_frames.gap + ((b.shift - a.shift) + (swing_b - swing_a))};
  if (header.has_axes) {
    frames.a = a.turn * block.first_frames.a;
    frames.b = b.turn * block.first_frames.b;
  }
  block.a.arm = block.first_arm_a + swing_a + block.Slide(header, frames);
  block.b.arm = block.first_arm_b + swing_b;
  return frames;
}

template <typename S>
HWY_INLINE void AskForPart(Lookahead ahead, PartCode code,
                           const WidePart<S>& part) {
  ahead(part.stored_code, part.bias_rate, part.compliance, part.share,
        part.rigid, part.bias_share);
  if (code.lock()) return ahead(part.impulse, part.error, part.mass);
  ahead(part.impulse.x, part.error.x, part.mass.xx, part.direction, part.low,
        part.high, part.target_velocity, part.max_impulse, part.motor_velocity);
}

template <typename S>
HWY_INLINE void AskForFrames(Lookahead ahead, JointHeader header,
                             const JointBlock<S>& block) {
  ahead(block.first_arm_a, block.first_arm_b, block.first_frames.gap,
        block.total.force);
  if (header.has_axes)
    ahead(block.first_frames.a, block.first_frames.b, block.total.torque);
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
