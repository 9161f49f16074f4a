#include "core/dynamics/joints/joint_state.h"

#include <variant>

#include "core/math/rotation.h"

namespace physd::internal {
namespace {

// A wheel steers about a's y, and then rolls about its own z.
Vec3 WheelAngles(Quat rotation) {
  const Vec3 axle = rotation * UnitAlong(2);
  const float steering = ArcTangent(axle.x(), axle.z());
  return {0, steering,
          TwistAbout(RotationFromVector(Vec3(0, -steering, 0)) * rotation,
                     UnitAlong(2))};
}

Vec3 AnglesOf(const Joint& joint, const JointKind& kind, Quat rotation) {
  if (std::holds_alternative<WheelJoint>(kind)) return WheelAngles(rotation);
  const Vec3 angles(TwistAbout(rotation, UnitAlong(0)),
                    TwistAbout(rotation, UnitAlong(1)),
                    TwistAbout(rotation, UnitAlong(2)));
  if (!std::holds_alternative<RevoluteJoint>(kind)) return angles;
  // A row on a hinge's angle has counted its turns.
  for (const JointPart& part : joint.parts) {
    if (part.code.MeasuresAs({PartKind::kLimit, Measure::kTurn, 4}))
      return angles.With(2, part.value + WrapAngle(angles.z() - part.value));
  }
  return angles;
}

}  // namespace

JointState MeasureJoint(const State& state, uint32_t index) {
  const Joint& joint = state.joints[index];
  const JointDetails& details = state.joint_details[index];
  const Body& a = state.bodies[joint.body_a];
  const Body& b = state.bodies[joint.body_b];
  const PlacedFrame frame_a(a, details.frame_a);
  const PlacedFrame frame_b(b, details.frame_b);
  const Quat to_a = conjugate(frame_a.rotation);
  const Quat rotation = normalize(to_a * frame_b.rotation);
  const Vec3 velocity =
      b.VelocityAt(frame_b.arm) - a.VelocityAt(frame_b.origin - a.center);
  return {{ToPublic(Rotate(to_a, frame_b.origin - frame_a.origin)),
           ToPublic(rotation)},
          ToPublic(to_a * velocity),
          ToPublic(to_a * (b.angular - a.angular)),
          ToPublic(AnglesOf(joint, details.rest->kind, rotation)),
          AngleBetween(UnitAlong(0), rotation * UnitAlong(0)),
          distance(frame_a.origin, frame_b.origin)};
}

}  // namespace physd::internal
