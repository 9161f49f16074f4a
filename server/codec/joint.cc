#include "server/codec/joint.h"

#include <variant>
#include <vector>

#include "server/codec/fields.h"

namespace physd::server {

template <>
void Take(const v1::Pose& from, Pose& to) {
  to = ReadPose(from, to);
}

template <typename Message>
void TakeSoftness(const Message& from, Softness& to) {
  PHYSD_TAKE(frequency_hz);
  PHYSD_TAKE(damping_ratio);
  PHYSD_TAKE(stiffness);
  PHYSD_TAKE(damping);
  PHYSD_TAKE(per_unit_mass);
}

template <>
void Take(const v1::Softness& from, Softness& to) {
  TakeSoftness(from, to);
}

template <>
void Take(const v1::Limit& from, Limit& to) {
  PHYSD_TAKE(min);
  PHYSD_TAKE(max);
  PHYSD_TAKE(softness);
}

template <>
void Take(const v1::Motor& from, Motor& to) {
  PHYSD_TAKE(target_velocity);
  PHYSD_TAKE(max_force);
}

template <>
void Take(const v1::Spring& from, Spring& to) {
  PHYSD_TAKE(target);
  PHYSD_TAKE(target_velocity);
  PHYSD_TAKE(max_force);
  TakeSoftness(from, to.softness);
}

template <typename Message>
static void Take(const Message& from, JointAxis& to) {
  PHYSD_TAKE(limit);
  PHYSD_TAKE(motor);
  PHYSD_TAKE(spring);
}

template <typename Kind>
static void Take(
    const google::protobuf::RepeatedPtrField<v1::MultiAxisLimit>& from,
    std::vector<Kind>& to) {
  if (!from.empty()) to.clear();
  for (const v1::MultiAxisLimit& message : from) {
    Kind& limit = to.emplace_back();
    const v1::Axes& axes = message.axes();
    if (message.has_axes()) limit.axes = {axes.x(), axes.y(), axes.z()};
    Take(message.limit(), limit.limit);
  }
}

static void Take(const v1::DistanceJoint& from, DistanceJoint& to) {
  PHYSD_TAKE(length);
  Take(from, to.axis);
}

static void Take(const v1::SphericalJoint& from, SphericalJoint& to) {
  PHYSD_TAKE(swing);
  PHYSD_TAKE(twist);
}

static void Take(const v1::SixAxisJoint& from, SixAxisJoint& to) {
  LockedAxes locked = {to.linear_locked[0],  to.linear_locked[1],
                       to.linear_locked[2],  to.angular_locked[0],
                       to.angular_locked[1], to.angular_locked[2]};
  Take(from.locked_axes(), locked);
  to.linear_locked = {locked.linear_x, locked.linear_y, locked.linear_z};
  to.angular_locked = {locked.angular_x, locked.angular_y, locked.angular_z};
  Take(from.linear_x(), to.linear[0]);
  Take(from.linear_y(), to.linear[1]);
  Take(from.linear_z(), to.linear[2]);
  Take(from.angular_x(), to.angular[0]);
  Take(from.angular_y(), to.angular[1]);
  Take(from.angular_z(), to.angular[2]);
  Take(from.radial_limits(), to.radial_limits);
  Take(from.cone_limits(), to.cone_limits);
}

static void Take(const v1::WheelJoint& from, WheelJoint& to) {
  PHYSD_TAKE(suspension);
  PHYSD_TAKE(steering);
  PHYSD_TAKE(spin);
}

static void Take(const v1::GearJoint& from, GearJoint& to) {
  PHYSD_TAKE(ratio);
}

static void Take(const v1::RackJoint& from, RackJoint& to) {
  PHYSD_TAKE(radius);
}

static void Take(const v1::PulleyJoint& from, PulleyJoint& to) {
  PHYSD_TAKE(anchor_a);
  PHYSD_TAKE(anchor_b);
  PHYSD_TAKE(ratio);
  PHYSD_TAKE(length);
}

template <>
void Take(const v1::JointDrive& from, JointDrive& to) {
  PHYSD_TAKE(target);
  PHYSD_TAKE(target_spin);
  PHYSD_TAKE(softness);
  PHYSD_TAKE(max_torque);
  PHYSD_TAKE(strength);
}

template <typename Kind>
static Kind& Become(JointKind& kind) {
  Kind* held = std::get_if<Kind>(&kind);
  return held != nullptr ? *held : kind.emplace<Kind>();
}

static void Take(const v1::Joint& from, JointKind& to) {
  switch (from.kind_case()) {
    case v1::Joint::kFixed:
      to = FixedJoint();
      return;
    case v1::Joint::kDistance:
      return Take(from.distance(), Become<DistanceJoint>(to));
    case v1::Joint::kSpherical:
      return Take(from.spherical(), Become<SphericalJoint>(to));
    case v1::Joint::kRevolute:
      return Take(from.revolute(), Become<RevoluteJoint>(to).axis);
    case v1::Joint::kPrismatic:
      return Take(from.prismatic(), Become<PrismaticJoint>(to).axis);
    case v1::Joint::kSixAxis:
      return Take(from.six_axis(), Become<SixAxisJoint>(to));
    case v1::Joint::kWheel:
      return Take(from.wheel(), Become<WheelJoint>(to));
    case v1::Joint::kGear:
      return Take(from.gear(), Become<GearJoint>(to));
    case v1::Joint::kRack:
      return Take(from.rack(), Become<RackJoint>(to));
    case v1::Joint::kPulley:
      return Take(from.pulley(), Become<PulleyJoint>(to));
    case v1::Joint::KIND_NOT_SET:
      return;
  }
}

template <typename Message>
static void Write(const Softness& from, Message* to) {
  PHYSD_SET(frequency_hz);
  PHYSD_SET(damping_ratio);
  PHYSD_SET(stiffness);
  PHYSD_SET(damping);
  PHYSD_SET(per_unit_mass);
}

static void Write(const Limit& from, v1::Limit* to) {
  PHYSD_SET_IF_GIVEN(min);
  PHYSD_SET_IF_GIVEN(max);
  if (from.softness != Softness()) PHYSD_WRITE(softness);
}

static void Write(const Motor& from, v1::Motor* to) {
  PHYSD_SET(target_velocity);
  PHYSD_SET_IF_GIVEN(max_force);
}

static void Write(const Spring& from, v1::Spring* to) {
  PHYSD_SET(target);
  PHYSD_SET(target_velocity);
  PHYSD_SET_IF_GIVEN(max_force);
  Write(from.softness, to);
}

template <typename Message>
static void Write(const JointAxis& from, Message* to) {
  PHYSD_WRITE_IF_GIVEN(limit);
  PHYSD_WRITE_IF_GIVEN(motor);
  PHYSD_WRITE_IF_GIVEN(spring);
}

template <typename Kind>
static void Write(const std::vector<Kind>& from,
                  google::protobuf::RepeatedPtrField<v1::MultiAxisLimit>* to) {
  for (const Kind& limit : from) {
    v1::MultiAxisLimit* message = to->Add();
    message->mutable_axes()->set_x(limit.axes[0]);
    message->mutable_axes()->set_y(limit.axes[1]);
    message->mutable_axes()->set_z(limit.axes[2]);
    Write(limit.limit, message->mutable_limit());
  }
}

static void WriteKind(const FixedJoint& /*from*/, v1::Joint* to) {
  to->mutable_fixed();
}

static void WriteKind(const DistanceJoint& from, v1::Joint* to) {
  to->mutable_distance()->set_length(from.length);
  Write(from.axis, to->mutable_distance());
}

static void WriteKind(const SphericalJoint& from, v1::Joint* joint) {
  v1::SphericalJoint* to = joint->mutable_spherical();
  PHYSD_WRITE(swing);
  PHYSD_WRITE(twist);
}

static void WriteKind(const RevoluteJoint& from, v1::Joint* to) {
  Write(from.axis, to->mutable_revolute());
}

static void WriteKind(const PrismaticJoint& from, v1::Joint* to) {
  Write(from.axis, to->mutable_prismatic());
}

static void WriteKind(const SixAxisJoint& from, v1::Joint* joint) {
  v1::SixAxisJoint* to = joint->mutable_six_axis();
  Write(LockedAxes{from.linear_locked[0], from.linear_locked[1],
                   from.linear_locked[2], from.angular_locked[0],
                   from.angular_locked[1], from.angular_locked[2]},
        to->mutable_locked_axes());
  Write(from.linear[0], to->mutable_linear_x());
  Write(from.linear[1], to->mutable_linear_y());
  Write(from.linear[2], to->mutable_linear_z());
  Write(from.angular[0], to->mutable_angular_x());
  Write(from.angular[1], to->mutable_angular_y());
  Write(from.angular[2], to->mutable_angular_z());
  PHYSD_WRITE(radial_limits);
  PHYSD_WRITE(cone_limits);
}

static void WriteKind(const WheelJoint& from, v1::Joint* joint) {
  v1::WheelJoint* to = joint->mutable_wheel();
  PHYSD_WRITE(suspension);
  PHYSD_WRITE(steering);
  PHYSD_WRITE(spin);
}

static void WriteKind(const GearJoint& from, v1::Joint* to) {
  to->mutable_gear()->set_ratio(from.ratio);
}

static void WriteKind(const RackJoint& from, v1::Joint* to) {
  to->mutable_rack()->set_radius(from.radius);
}

static void WriteKind(const PulleyJoint& from, v1::Joint* joint) {
  v1::PulleyJoint* to = joint->mutable_pulley();
  PHYSD_WRITE(anchor_a);
  PHYSD_WRITE(anchor_b);
  PHYSD_SET(ratio);
  PHYSD_SET_IF_GIVEN(length);
}

static void Write(const JointDrive& from, v1::JointDrive* to) {
  PHYSD_WRITE(target);
  PHYSD_WRITE(target_spin);
  if (from.softness != Softness()) PHYSD_WRITE(softness);
  PHYSD_SET_IF_GIVEN(max_torque);
  PHYSD_SET(strength);
}

void Write(const JointState& from, v1::JointState* to) {
  WritePose(from.pose, to);
  PHYSD_WRITE(linear_velocity);
  PHYSD_WRITE(angular_velocity);
  PHYSD_WRITE(angles);
  PHYSD_SET(swing);
  PHYSD_SET(distance);
}

absl::Status ReadInto(const v1::Joint& from, JointDefinition& to) {
  if (from.has_body_a()) to.body_a = BodyId{from.body_a()};
  if (from.has_body_b()) to.body_b = BodyId{from.body_b()};
  Take(from, to.kind);
  PHYSD_TAKE(frame_a);
  PHYSD_TAKE(frame_b);
  PHYSD_TAKE(linear_softness);
  PHYSD_TAKE(angular_softness);
  PHYSD_TAKE(collide_connected);
  PHYSD_TAKE(break_force);
  PHYSD_TAKE(break_torque);
  PHYSD_TAKE(drive);
  return absl::OkStatus();
}

void Write(const JointDefinition& from, v1::Joint* to) {
  to->set_id(Number(from.id));
  to->set_body_a(Number(from.body_a));
  to->set_body_b(Number(from.body_b));
  WritePose(from.frame_a, to->mutable_frame_a());
  WritePose(from.frame_b, to->mutable_frame_b());
  std::visit([to](const auto& kind) { WriteKind(kind, to); }, from.kind);
  if (from.linear_softness != Softness()) PHYSD_WRITE(linear_softness);
  if (from.angular_softness != Softness()) PHYSD_WRITE(angular_softness);
  PHYSD_SET(collide_connected);
  PHYSD_SET_IF_GIVEN(break_force);
  PHYSD_SET_IF_GIVEN(break_torque);
  PHYSD_WRITE_IF_GIVEN(drive);
}

}  // namespace physd::server
