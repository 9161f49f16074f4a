#include "core/dynamics/joints/least_strain.h"

#include <algorithm>

#include "core/base/tolerances.h"
#include "core/dynamics/joints/program.h"
#include "core/dynamics/softness.h"

namespace physd::internal {

namespace {

// A light link that leads on from a heavy body may be snapped taut at any
// moment.
bool IsTether(const State& state, uint32_t heavy, uint32_t light) {
  const float inverse = state.bodies[heavy].inverse_mass;
  return inverse > 0 && state.body_details[light].joints.size() > 1 &&
         state.bodies[light].inverse_mass >
             kTetherMassRatio * inverse *
                 state.body_details[heavy].joints.size();
}

}  // namespace

float LeastStrain(const State& state, const Joint& joint) {
  const Body& a = state.bodies[joint.body_a];
  const Body& b = state.bodies[joint.body_b];
  if (IsNeedle(a) || IsNeedle(b) ||
      IsTether(state, joint.body_a, joint.body_b) ||
      IsTether(state, joint.body_b, joint.body_a))
    return 1;
  float force = 0;
  float torque = 0;
  for (const uint32_t index : {joint.body_a, joint.body_b}) {
    const Body& body = state.bodies[index];
    if (body.inverse_mass == 0) continue;
    const float share = 1.0F / state.body_details[index].joints.size();
    force =
        std::max(force, share * length(body.acceleration) / body.inverse_mass);
    torque =
        std::max(torque, share * length(state.body_details[index].torque()));
  }
  const auto [spring_force, spring_torque] =
      PullOnLimits(joint.parts, state.tuning.substep_seconds);
  const float gap = (force + spring_force) * (a.inverse_mass + b.inverse_mass);
  const float angle =
      (torque + spring_torque) *
      (MinComponent(a.inverse_inertia) + MinComponent(b.inverse_inertia));
  return std::max(gap / joint.size, kHingeStrainPerRadian * angle) *
         Square(state.tuning.substep_seconds / kRigidAnglePerSubstep);
}

bool IsMisplaced(const State& state, const Joint& joint) {
  const Body& a = state.bodies[joint.body_a];
  const Body& b = state.bodies[joint.body_b];
  const Vec3 gap = Vec3(b.center - a.center + joint.fixed_offset) +
                   b.rotation * joint.arm_b - a.rotation * joint.arm_a;
  const Vec3 local = conjugate(a.rotation * joint.frame_a) * gap;
  return std::ranges::any_of(joint.parts, [&](const JointPart& part) {
    const PartCode& code = part.code;
    if (!code.linear() || part.rigid == 0 || code.kind <= PartKind::kSpring)
      return false;
    const Vec3 along =
        local * Vec3(code.axes & 1, code.axes >> 1 & 1, code.axes >> 2);
    const bool is_signed =
        code.kind != PartKind::kLock && code.measure == Measure::kOffset;
    const float value = is_signed ? dot(along, Vec3(1)) : length(along);
    return std::max(part.low - value, value - part.high) >
           kMisplacedStrain * joint.size;
  });
}

}  // namespace physd::internal
