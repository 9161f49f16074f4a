#include "core/dynamics/joints/joint_graph.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/dynamics/joints/least_strain.h"
#include "core/dynamics/joints/planar_programs.h"
#include "core/dynamics/joints/program.h"
#include "core/state/colors.h"
#include "core/state/waking.h"

namespace physd::internal {

namespace {

// A static body's arm goes into `fixed`, which keeps its precision.
Vec3 ArmOf(const Body& body, const Pose& frame, DVec3& fixed, double sign) {
  const DVec3 arm = ToDouble(frame.position) - body.local_center;
  if (body.type != BodyType::kStatic) return arm;
  fixed += sign * Rotate(body.rotation, arm);
  return Vec3(0);
}

void LeaveBody(State& state, uint32_t body, uint32_t position) {
  Joint& moved =
      state.joints[SwapRemove(state.body_details[body].joints, position)];
  (moved.body_a == body ? moved.position_a : moved.position_b) = position;
  state.bodies[body].jointed = !state.body_details[body].joints.empty();
}

// A body's inverse inertia about an axis through its centre, and about the same
// axis through the end of `arm`.
std::pair<float, float> InverseInertias(const Body& body, Vec3 axis, Vec3 arm) {
  const Vec3 principal = conjugate(body.inertia_rotation) * axis;
  const float central = dot(principal * principal, body.inverse_inertia);
  if (body.inverse_mass == 0) return {central, central};
  return {central, central / (1 + central * LengthSquared(cross(arm, axis)) /
                                      body.inverse_mass)};
}

Pivot PivotOf(const Body& a, const Body& b, const Joint& joint) {
  Pivot pivot = {Vec3(1), Vec3(0)};
  for (int axis = 0; axis < 3; ++axis) {
    const auto of_a =
        InverseInertias(a, joint.frame_a * UnitAlong(axis), joint.arm_a);
    const auto of_b =
        InverseInertias(b, joint.frame_b * UnitAlong(axis), joint.arm_b);
    const float central = of_a.first + of_b.first;
    if (central > 0)
      pivot.shares =
          pivot.shares.With(axis, (of_a.second + of_b.second) / central);
    pivot.inverse_inertias =
        pivot.inverse_inertias.With(axis, of_a.second + of_b.second);
  }
  return pivot;
}

// Twice the smaller dynamic body's extent, or the distance between the centres.
float SizeOf(const Body& a, const Body& b, const Joint& joint) {
  return std::max(2 * std::min(a.dynamic() ? a.extent : kHuge / 2,
                               b.dynamic() ? b.extent : kHuge / 2),
                  std::min(length(joint.arm_a), length(joint.arm_b)) * 2);
}

void NoteCoupling(State& state, uint32_t index) {
  const JointKind& kind = state.joint_details[index].rest->kind;
  if (std::holds_alternative<GearJoint>(kind) ||
      std::holds_alternative<RackJoint>(kind) ||
      std::holds_alternative<PulleyJoint>(kind)) {
    state.components.couplings.try_emplace(index);
  } else {
    state.components.couplings.erase(index);
  }
}

void WakeBodies(State& state, const Joint& joint) {
  for (const uint32_t body : {joint.body_a, joint.body_b}) {
    if (state.bodies[body].dynamic()) Wake(state, body);
  }
}

}  // namespace

void AttachJoint(State& state, uint32_t index) {
  Joint& joint = state.joints[index];
  const JointDetails& definition = state.joint_details[index];
  joint.body_a = state.BodyOrWorld(definition.body_a);
  joint.body_b = state.BodyOrWorld(definition.body_b);
  joint.color =
      TakeColor(state.bodies[joint.body_a], state.bodies[joint.body_b], false);
  joint.position_a = state.body_details[joint.body_a].joints.size();
  joint.position_b = state.body_details[joint.body_b].joints.size();
  state.body_details[joint.body_a].joints.push_back(index);
  state.body_details[joint.body_b].joints.push_back(index);
  state.bodies[joint.body_a].jointed = state.bodies[joint.body_b].jointed =
      true;
  if (!definition.rest->collide_connected)
    ++state.joints_between_bodies[PairKey(joint.body_a, joint.body_b)];
  RefreshJoint(state, index);
  WakeBodies(state, joint);
  ListJoint(state, index);
}

void DetachJoint(State& state, uint32_t index) {
  state.components.couplings.erase(index);
  const Joint& joint = state.joints[index];
  WakeBodies(state, joint);
  ReleaseColor(state.bodies[joint.body_a], state.bodies[joint.body_b],
               joint.color);
  LeaveBody(state, joint.body_a, joint.position_a);
  LeaveBody(state, joint.body_b, joint.position_b);
  const uint64_t key = PairKey(joint.body_a, joint.body_b);
  if (!state.joint_details[index].rest->collide_connected &&
      --state.joints_between_bodies[key] == 0) {
    state.joints_between_bodies.erase(key);
  }
  state.joints_changed = true;
}

void RefreshJoint(State& state, uint32_t index) {
  NoteCoupling(state, index);
  Joint& joint = state.joints[index];
  const JointDetails& definition = state.joint_details[index];
  const Body& a = state.bodies[joint.body_a];
  const Body& b = state.bodies[joint.body_b];
  joint.frame_a = ToFloat(definition.frame_a.rotation);
  joint.frame_b = ToFloat(definition.frame_b.rotation);
  joint.fixed_offset = DVec3(0);
  joint.arm_a = ArmOf(a, definition.frame_a, joint.fixed_offset, -1);
  joint.arm_b = ArmOf(b, definition.frame_b, joint.fixed_offset, 1);
  joint.response_a = ResponseOf(a, b);
  joint.response_b = ResponseOf(b, a);
  joint.breakable =
      definition.rest->break_force || definition.rest->break_torque;
  joint.break_force = definition.rest->break_force.value_or(kHuge);
  joint.break_torque = definition.rest->break_torque.value_or(kHuge);
  JointProgram program = CompileJoint(
      *definition.rest, state.tuning.substep_seconds, PivotOf(a, b, joint));
  joint.size = SizeOf(a, b, joint);
  const bool planar = state.settings.planar && FlattenProgram(joint, program);
  state.joints_changed |= std::exchange(joint.planar, planar) != planar;
  InheritParts(joint.parts, program);
  state.joints_changed |= !std::ranges::equal(
      joint.parts, program, {}, &JointPart::code, &JointPart::code);
  joint.parts = std::move(program);
  joint.least_strain = LeastStrain(state, joint);
  joint.misplaced = IsMisplaced(state, joint);
  joint.driven = std::ranges::any_of(joint.parts, [](const JointPart& part) {
    return part.target_velocity != 0 && part.max_impulse > 0;
  });
}

}  // namespace physd::internal
