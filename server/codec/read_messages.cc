#include "server/codec/read_messages.h"

#include <array>
#include <optional>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/codec/vector_messages.h"

// Copies a field from `from` to `to`, where both have it under the same name.
#define PHYSD_TAKE(field) \
  if (from.has_##field()) Take(from.field(), to.field)

namespace physd::server {
namespace {

template <typename Value>
  requires std::is_arithmetic_v<Value>
void Take(Value from, Value& to) {
  to = from;
}

void Take(const v1::Vector3& from, Vector3& to) { to = Read(from); }
void Take(const v1::Quaternion& from, Quaternion& to) { to = Read(from); }
void Take(const v1::Pose& from, Pose& to) { to = ReadPose(from, to); }

// The two enumerations list the modes in the same order.
void Take(v1::CombineMode from, CombineMode& to) {
  to = static_cast<CombineMode>(from);
}

void Take(v1::SweepMode from, SweepMode& to) {
  to = from == v1::SWEEP_MODE_LINEAR ? SweepMode::kLinear
                                     : SweepMode::kNonLinear;
}

void Take(v1::BodyType from, BodyType& to) {
  to = from == v1::BODY_TYPE_STATIC      ? BodyType::kStatic
       : from == v1::BODY_TYPE_KINEMATIC ? BodyType::kKinematic
                                         : BodyType::kDynamic;
}

// These two enumerations list the effects in the same order.
void Take(v1::ReactionEffect from, ReactionEffect& to) {
  to = static_cast<ReactionEffect>(from);
}

void Take(const v1::Character& from, CharacterSettings& to);
void Take(const v1::Reaction& from, Reaction& to);
void Take(const v1::SweptCcd& from, SweptCcd& to);
void Take(const v1::Limit& from, Limit& to);
void Take(const v1::Motor& from, Motor& to);
void Take(const v1::Spring& from, Spring& to);

template <typename From, typename To>
void Take(const From& from, std::optional<To>& to) {
  Take(from, to ? *to : to.emplace());
}

void Take(const v1::CollisionFilter& from, CollisionFilter& to) {
  PHYSD_TAKE(layers);
  PHYSD_TAKE(mask);
}

template <typename Message>
void Take(const Message& from, LockedAxes& to) {
  PHYSD_TAKE(linear_x);
  PHYSD_TAKE(linear_y);
  PHYSD_TAKE(linear_z);
  PHYSD_TAKE(angular_x);
  PHYSD_TAKE(angular_y);
  PHYSD_TAKE(angular_z);
}

void Take(const v1::SweptCcd& from, SweptCcd& to) {
  PHYSD_TAKE(mode);
  PHYSD_TAKE(linear_threshold);
  PHYSD_TAKE(angular_threshold);
  PHYSD_TAKE(include_dynamic);
  PHYSD_TAKE(max_impacts);
}

void Take(const v1::Character& from, CharacterSettings& to) {
  PHYSD_TAKE(max_slope);
  PHYSD_TAKE(step_height);
  PHYSD_TAKE(snap_distance);
  PHYSD_TAKE(push_force);
}

void Take(const v1::Reaction& from, Reaction& to) {
  PHYSD_TAKE(mask);
  PHYSD_TAKE(min_speed);
  PHYSD_TAKE(kick_speed);
  PHYSD_TAKE(kick_velocity);
  PHYSD_TAKE(own);
  PHYSD_TAKE(other);
}

void Take(const v1::Body& from, MassOverride& to) {
  PHYSD_TAKE(mass);
  PHYSD_TAKE(center_of_mass);
  PHYSD_TAKE(inertia);
  PHYSD_TAKE(inertia_rotation);
}

template <typename Message>
void Take(const Message& from, Softness& to) {
  PHYSD_TAKE(frequency_hz);
  PHYSD_TAKE(damping_ratio);
  PHYSD_TAKE(stiffness);
  PHYSD_TAKE(damping);
  PHYSD_TAKE(per_unit_mass);
}

void Take(const v1::Limit& from, Limit& to) {
  PHYSD_TAKE(min);
  PHYSD_TAKE(max);
  PHYSD_TAKE(softness);
}

void Take(const v1::Motor& from, Motor& to) {
  PHYSD_TAKE(target_velocity);
  PHYSD_TAKE(max_force);
}

void Take(const v1::Spring& from, Spring& to) {
  PHYSD_TAKE(target);
  PHYSD_TAKE(target_velocity);
  PHYSD_TAKE(max_force);
  Take(from, to.softness);
}

template <typename Message>
void Take(const Message& from, JointAxis& to) {
  PHYSD_TAKE(limit);
  PHYSD_TAKE(motor);
  PHYSD_TAKE(spring);
}

template <typename Kind>
void Take(const google::protobuf::RepeatedPtrField<v1::MultiAxisLimit>& from,
          std::vector<Kind>& to) {
  if (!from.empty()) to.clear();
  for (const v1::MultiAxisLimit& message : from) {
    Kind& limit = to.emplace_back();
    const v1::Axes& axes = message.axes();
    if (message.has_axes()) limit.axes = {axes.x(), axes.y(), axes.z()};
    Take(message.limit(), limit.limit);
  }
}

void Take(const v1::DistanceJoint& from, DistanceJoint& to) {
  PHYSD_TAKE(length);
  Take(from, to.axis);
}

void Take(const v1::SphericalJoint& from, SphericalJoint& to) {
  PHYSD_TAKE(swing);
  PHYSD_TAKE(twist);
}

void Take(const v1::SixAxisJoint& from, SixAxisJoint& to) {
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

template <typename Kind>
Kind& Become(JointKind& kind) {
  Kind* held = std::get_if<Kind>(&kind);
  return held != nullptr ? *held : kind.emplace<Kind>();
}

void Take(const v1::Joint& from, JointKind& to) {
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
    case v1::Joint::KIND_NOT_SET:
      return;
  }
}

// The number of substeps and their schedule follow each other, unless both are
// given.
void TakeSchedule(const v1::WorldSettings& from, WorldSettings& to) {
  const auto& schedule = from.velocity_iterations();
  if (!schedule.empty()) {
    to.velocity_iterations.assign(schedule.begin(), schedule.end());
    to.substeps = schedule.size();
  } else if (from.has_substeps() && from.substeps() != to.substeps) {
    to.velocity_iterations.clear();
  }
  PHYSD_TAKE(substeps);
}

absl::Status CheckEnum(const char* field, int value, bool (*is_valid)(int)) {
  if (is_valid(value)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(field, ": has the unknown value ", value));
}

}  // namespace

absl::Status ReadInto(const v1::WorldSettings& from, WorldSettings& to) {
  TakeSchedule(from, to);
  PHYSD_TAKE(tick_rate_hz);
  PHYSD_TAKE(max_effort);
  PHYSD_TAKE(gravity);
  PHYSD_TAKE(length_unit);
  PHYSD_TAKE(planar);
  PHYSD_TAKE(collision_only);
  PHYSD_TAKE(contact_frequency_hz);
  PHYSD_TAKE(contact_damping_ratio);
  PHYSD_TAKE(max_push_out_speed);
  PHYSD_TAKE(warm_start_coefficient);
  PHYSD_TAKE(restitution_threshold);
  PHYSD_TAKE(contact_tolerance);
  PHYSD_TAKE(speculative_margin);
  PHYSD_TAKE(disable_sleeping);
  PHYSD_TAKE(sleep_speed);
  PHYSD_TAKE(sleep_seconds);
  PHYSD_TAKE(history_seconds);
  PHYSD_TAKE(bounds_min);
  PHYSD_TAKE(bounds_max);
  return absl::OkStatus();
}

absl::Status ReadInto(const v1::Body& from, BodyProperties& to) {
  PHYSD_RETURN_IF_ERROR(CheckEnum("type", from.type(), v1::BodyType_IsValid));
  PHYSD_RETURN_IF_ERROR(CheckEnum("swept_ccd.mode", from.swept_ccd().mode(),
                                  v1::SweepMode_IsValid));
  Take(from, to.mass);
  if (from.has_character()) to.type = BodyType::kKinematic;
  PHYSD_TAKE(type);
  PHYSD_TAKE(character);
  PHYSD_TAKE(disabled);
  PHYSD_TAKE(linear_damping);
  PHYSD_TAKE(angular_damping);
  PHYSD_TAKE(gravity_scale);
  PHYSD_TAKE(force);
  PHYSD_TAKE(torque);
  PHYSD_TAKE(locked_axes);
  PHYSD_TAKE(dominance);
  PHYSD_TAKE(gyroscopic);
  PHYSD_TAKE(speculative_margin);
  PHYSD_TAKE(swept_ccd);
  PHYSD_TAKE(disable_sleeping);
  PHYSD_TAKE(sleep_speed);
  PHYSD_TAKE(sleep_seconds);
  return absl::OkStatus();
}

absl::Status ReadInto(const v1::Collider& from, ColliderDefinition& to) {
  PHYSD_RETURN_IF_ERROR(CheckEnum("friction_combine", from.friction_combine(),
                                  v1::CombineMode_IsValid));
  PHYSD_RETURN_IF_ERROR(CheckEnum("restitution_combine",
                                  from.restitution_combine(),
                                  v1::CombineMode_IsValid));
  PHYSD_RETURN_IF_ERROR(CheckEnum("reaction.own", from.reaction().own(),
                                  v1::ReactionEffect_IsValid));
  PHYSD_RETURN_IF_ERROR(CheckEnum("reaction.other", from.reaction().other(),
                                  v1::ReactionEffect_IsValid));
  to.pose = ReadPose(from, to.pose);
  PHYSD_TAKE(density);
  PHYSD_TAKE(friction);
  PHYSD_TAKE(static_friction);
  PHYSD_TAKE(restitution);
  PHYSD_TAKE(rolling_resistance);
  PHYSD_TAKE(friction_combine);
  PHYSD_TAKE(restitution_combine);
  PHYSD_TAKE(filter);
  PHYSD_TAKE(sensor);
  PHYSD_TAKE(report_impacts);
  PHYSD_TAKE(one_way_normal);
  PHYSD_TAKE(surface_velocity);
  PHYSD_TAKE(reaction);
  PHYSD_TAKE(standing_only);
  return absl::OkStatus();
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
  return absl::OkStatus();
}

CharacterInput Read(const v1::CharacterInput& from) {
  return {Read(from.velocity()), from.jump_speed(), from.crouch(),
          ReadIf(from.has_rotation(), from.rotation()), from.number()};
}

CharacterState Read(const v1::CharacterState& from) {
  return {Read(from.input()),
          from.input_number(),
          from.crouching(),
          from.grounded(),
          BodyId{from.ground_body()},
          ColliderId{from.ground_collider()},
          Read(from.ground_normal()),
          Read(from.momentum()),
          BodyId{from.crushing_body()},
          ColliderId{from.crushing_collider()},
          Read(from.crush_normal())};
}

Progress Read(const v1::Progress& from) {
  Progress to = {from.tick()};
  PHYSD_TAKE(next_body_id);
  PHYSD_TAKE(next_collider_id);
  PHYSD_TAKE(next_joint_id);
  return to;
}

}  // namespace physd::server

#undef PHYSD_TAKE
