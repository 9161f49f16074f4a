// Fills a block from its joints. Included once for each SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_JOINTS_JOINT_LOADING_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_LOADING_INL_H_
#undef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_LOADING_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_JOINTS_JOINT_LOADING_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/dynamics/joints/joint_block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// Spare lanes repeat the last joint, between no bodies, and are not stored.
HWY_INLINE Records<Joint> RecordsOf(State& state, const JointBatch& batch) {
  Records<Joint> records;
  const size_t last = batch.joints.size() - 1;
  for (size_t lane = 0; lane < kLanes; ++lane)
    records.of_lane[lane] =
        &state.joints[batch.joints[std::min(lane, last)].joint];
  return records;
}

HWY_INLINE Records<JointPart> FirstPartsOf(const Records<Joint>& joints) {
  Records<JointPart> parts;
  for (size_t lane = 0; lane < kLanes; ++lane)
    parts.of_lane[lane] = joints.of_lane[lane]->parts.data();
  return parts;
}

HWY_INLINE void GoToNextParts(Records<JointPart>& parts) {
  for (JointPart*& part : parts.of_lane) ++part;
}

// A program of several parts lies outside its joint, which must be at hand.
HWY_INLINE void AskForPrograms(const State& state, const JointBatch& batch) {
  const size_t size = batch.joints[0].part_count * sizeof(JointPart);
  if (size <= sizeof(JointPart)) return;
  for (const ListedJoint& listed : batch.joints) {
    const auto* first = reinterpret_cast<const std::byte*>(
        state.joints[listed.joint].parts.data());
    for (size_t i = 0; i < size; i += sizeof(CacheLine))
      __builtin_prefetch(first + i);
    __builtin_prefetch(first + size - 1);
  }
}

HWY_INLINE JointHeader HeaderOf(const Joint& joint) {
  if (joint.parts.size() == 1 && joint.parts[0].code == kPinCode)
    return kPinHeader;
  JointHeader header = {static_cast<uint8_t>(joint.parts.size()), 0, true};
  for (const JointPart& part : joint.parts) {
    if (part.code.lock() && part.code.linear())
      header.locked_axes = part.code.axes;
  }
  return header;
}

struct JointBodies {
  Records<const Body> a, b;
  // From a's centre of mass to b's, with the arms of static bodies.
  std::array<Vec3, kLanes> offsets;
};

template <typename S>
HWY_INLINE void ListBodies(const SolverContext& context,
                           const Records<Joint>& joints, size_t count,
                           JointBlock<S>& block, JointBodies& bodies) {
  const Pool<Body>& pool = context.state->bodies;
  uint32_t pushed_a = 0;
  uint32_t pushed_b = 0;
  bodies.a.of_lane.fill(&pool[kWorldBody]);
  bodies.b = bodies.a;
  bodies.offsets.fill(Vec3(0));
  block.a.slots.offsets = block.b.slots.offsets = {};
  for (size_t lane = 0; lane < count; ++lane) {
    const Joint& joint = *joints.of_lane[lane];
    const Body& a = *(bodies.a.of_lane[lane] = &pool[joint.body_a]);
    const Body& b = *(bodies.b.of_lane[lane] = &pool[joint.body_b]);
    block.a.slots.Set(lane, context.PlaceOf(a.slot));
    block.b.slots.Set(lane, context.PlaceOf(b.slot));
    DVec3 offset = b.center - a.center;
    const bool pushes_a = a.dynamic() && a.awake();
    const bool pushes_b = b.dynamic() && b.awake();
    if (HWY_UNLIKELY(!pushes_a || !pushes_b)) offset += joint.fixed_offset;
    pushed_a |= uint32_t{pushes_a} << lane;
    pushed_b |= uint32_t{pushes_b} << lane;
    bodies.offsets[lane] = offset;
  }
  block.pushed_a = pushed_a;
  block.pushed_b = pushed_b;
}

template <typename S>
HWY_INLINE void LoadSides(const SolverContext& context,
                          const Records<Joint>& joints,
                          const JointBodies& bodies, JointHeader header,
                          JointBlock<S>& block) {
  const auto rotation_a = S::RotationOf(bodies.a.Load(&Body::rotation));
  const auto rotation_b = S::RotationOf(bodies.b.Load(&Body::rotation));
  const auto [arm_a, arm_b] =
      LoadOctet(joints, &Joint::arm_a, &Joint::response_a, &Joint::arm_b,
                &Joint::response_b);
  block.a.mass = block.a.slots.template LoadMass<S>(*context.bodies) * arm_a.w;
  block.b.mass = block.b.slots.template LoadMass<S>(*context.bodies) * arm_b.w;
  block.first_arm_a = Rotate(rotation_a, S::VectorOf(arm_a.xyz));
  block.first_arm_b = Rotate(rotation_b, S::VectorOf(arm_b.xyz));
  const WideQuad offset = LoadQuads(
      [&](size_t lane) PHYSD_INLINE_LAMBDA { return &bodies.offsets[lane]; });
  block.first_frames.gap =
      S::VectorOf(offset.xyz) + block.first_arm_b - block.first_arm_a;
  block.total.force = typename S::Vector{};
  if (header.has_axes) {
    const auto [frame_a, frame_b] =
        LoadOctet(joints, &Joint::frame_a, &Joint::frame_b);
    block.first_frames.a = rotation_a * S::RotationOf(frame_a);
    block.first_frames.b = rotation_b * S::RotationOf(frame_b);
    block.total.torque = typename S::Spin{};
  }
  block.a.arm = block.first_arm_a + block.Slide(header, block.first_frames);
  block.b.arm = block.first_arm_b;
}

// A part is compiled for a configured substep h. A spring of stiffness k and
// damping c has bias_rate = k / (c + h k) and compliance = 1 / (h (c + h k)),
// so a shorter substep scales both by the change of that sum. A rigid part gets
// stiffer with the rate.
template <typename S>
HWY_INLINE void LoadPart(const SolverContext& context,
                         const Records<JointPart>& records, PartCode code,
                         WidePart<S>& part) {
  part.stored_code = code;
  const auto [bias_rate, compliance, relative_compliance, rigid] =
      records.Load(&JointPart::bias_rate, &JointPart::compliance,
                   &JointPart::relative_compliance, &JointPart::rigid);
  const Wide split = Splat(context.split);
  const Wide shortening = Splat((context.split - 1) * context.substep_seconds);
  const Wide gain =
      context.split == 1
          ? split
          : Select(rigid > Zeros(), split,
                   Reciprocal(FusedMinus(bias_rate, shortening, Splat(1))));
  const Wide softening = Select(rigid > Zeros(), Splat(1), gain * split);
  part.bias_rate = bias_rate * gain;
  part.compliance = compliance * softening;
  part.share = Splat(1) / Fused(relative_compliance, softening, Splat(1));
  part.rigid = rigid;
  const auto [impulse, value] =
      records.Load(&JointPart::impulse, &JointPart::value);
  const Wide share = Splat(context.warm_start_share);
  if (code.lock()) {
    part.impulse =
        (code.linear() ? S::VectorOf(impulse) : ToPart(S::SpinOf(impulse))) *
        share;
    return;
  }
  part.impulse.x = impulse.x * share;
  part.error.x = value;
  const auto [low, high, target_velocity, max_impulse] =
      records.Load(&JointPart::low, &JointPart::high,
                   &JointPart::target_velocity, &JointPart::max_impulse);
  part.low = low;
  part.high = high;
  part.target_velocity =
      Select(rigid > Zeros(), target_velocity, target_velocity * gain);
  part.max_impulse = max_impulse * Splat(1 / context.split);
}

template <typename S>
HWY_INLINE void LoadBlock(const SolverContext& context,
                          const Records<Joint>& joints,
                          const JointBodies& bodies, JointHeader header,
                          Lookahead ahead, JointBlock<S>& block) {
  block.header = header;
  ahead(block.header, block.a, block.pushed_a, block.b);
  LoadSides(context, joints, bodies, header, block);
  AskForFrames(ahead, header, block);
  const auto get_pair = [&]() PHYSD_INLINE_LAMBDA {
    return block.Pair(*context.bodies, context.bodies->velocities);
  };
  Records<JointPart> parts = FirstPartsOf(joints);
  for (size_t i = 0; i < header.part_count; ++i, GoToNextParts(parts)) {
    const PartCode code = header.has_axes ? parts.of_lane[0]->code : kPinCode;
    AskForPart(ahead, code, block.part(i));
    LoadPart(context, parts, code, block.part(i));
    UpdatePart(context, block, block.first_frames, get_pair, code,
               block.part(i));
  }
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
