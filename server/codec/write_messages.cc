#include "server/codec/write_messages.h"

#include <variant>
#include <vector>

// Copy a field from `from` to `to`, where both have it under the same name.
#define PHYSD_SET(field) to->set_##field(from.field)
#define PHYSD_SET_IF_GIVEN(field) \
  if (from.field) to->set_##field(*from.field)
#define PHYSD_WRITE(field) Write(from.field, to->mutable_##field())
#define PHYSD_WRITE_IF_GIVEN(field) \
  if (from.field) Write(*from.field, to->mutable_##field())

namespace physd::server {
namespace {

using server::Write;

template <typename Message>
void Write(const LockedAxes& from, Message* to) {
  PHYSD_SET(linear_x);
  PHYSD_SET(linear_y);
  PHYSD_SET(linear_z);
  PHYSD_SET(angular_x);
  PHYSD_SET(angular_y);
  PHYSD_SET(angular_z);
}

void Write(const SweptCcd& from, v1::SweptCcd* to) {
  to->set_mode(from.mode == SweepMode::kLinear ? v1::SWEEP_MODE_LINEAR
                                               : v1::SWEEP_MODE_NON_LINEAR);
  PHYSD_SET(linear_threshold);
  PHYSD_SET(angular_threshold);
  PHYSD_SET(include_dynamic);
  PHYSD_SET(max_impacts);
}

void Write(const Reaction& from, v1::Reaction* to) {
  PHYSD_SET(mask);
  PHYSD_SET(min_speed);
  PHYSD_SET(kick_speed);
  PHYSD_WRITE(kick_velocity);
  to->set_own(static_cast<v1::ReactionEffect>(from.own));
  to->set_other(static_cast<v1::ReactionEffect>(from.other));
}

void Write(const MassOverride& from, v1::Body* to) {
  PHYSD_SET_IF_GIVEN(mass);
  PHYSD_WRITE_IF_GIVEN(center_of_mass);
  PHYSD_WRITE_IF_GIVEN(inertia);
  if (from.inertia_rotation != Quaternion()) PHYSD_WRITE(inertia_rotation);
}

template <typename Message>
void Write(const Softness& from, Message* to) {
  PHYSD_SET(frequency_hz);
  PHYSD_SET(damping_ratio);
  PHYSD_SET(stiffness);
  PHYSD_SET(damping);
  PHYSD_SET(per_unit_mass);
}

void Write(const Limit& from, v1::Limit* to) {
  PHYSD_SET_IF_GIVEN(min);
  PHYSD_SET_IF_GIVEN(max);
  if (from.softness != Softness()) PHYSD_WRITE(softness);
}

void Write(const Motor& from, v1::Motor* to) {
  PHYSD_SET(target_velocity);
  PHYSD_SET_IF_GIVEN(max_force);
}

void Write(const Spring& from, v1::Spring* to) {
  PHYSD_SET(target);
  PHYSD_SET(target_velocity);
  PHYSD_SET_IF_GIVEN(max_force);
  Write(from.softness, to);
}

template <typename Message>
void Write(const JointAxis& from, Message* to) {
  PHYSD_WRITE_IF_GIVEN(limit);
  PHYSD_WRITE_IF_GIVEN(motor);
  PHYSD_WRITE_IF_GIVEN(spring);
}

template <typename Kind>
void Write(const std::vector<Kind>& from,
           google::protobuf::RepeatedPtrField<v1::MultiAxisLimit>* to) {
  for (const Kind& limit : from) {
    v1::MultiAxisLimit* message = to->Add();
    message->mutable_axes()->set_x(limit.axes[0]);
    message->mutable_axes()->set_y(limit.axes[1]);
    message->mutable_axes()->set_z(limit.axes[2]);
    Write(limit.limit, message->mutable_limit());
  }
}

void WriteKind(const FixedJoint& /*from*/, v1::Joint* to) {
  to->mutable_fixed();
}

void WriteKind(const DistanceJoint& from, v1::Joint* to) {
  to->mutable_distance()->set_length(from.length);
  Write(from.axis, to->mutable_distance());
}

void WriteKind(const SphericalJoint& from, v1::Joint* joint) {
  v1::SphericalJoint* to = joint->mutable_spherical();
  PHYSD_WRITE(swing);
  PHYSD_WRITE(twist);
}

void WriteKind(const RevoluteJoint& from, v1::Joint* to) {
  Write(from.axis, to->mutable_revolute());
}

void WriteKind(const PrismaticJoint& from, v1::Joint* to) {
  Write(from.axis, to->mutable_prismatic());
}

void WriteKind(const SixAxisJoint& from, v1::Joint* joint) {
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

template <typename Message>
void WritePair(const ColliderPair& from, Message* to) {
  to->set_body_a(Number(from.body_a));
  to->set_body_b(Number(from.body_b));
  to->set_collider_a(Number(from.collider_a));
  to->set_collider_b(Number(from.collider_b));
}

void WriteKind(const CollisionStarted& from, v1::Event* to) {
  Write(from, to->mutable_collision_started());
}

void WriteKind(const Impact& from, v1::Event* to) {
  Write(from, to->mutable_impact());
}

void WriteKind(const CollisionEnded& from, v1::Event* event) {
  v1::CollisionEnded* to = event->mutable_collision_ended();
  WritePair(from.pair, to);
  to->set_sensor(from.pair.sensor);
  to->set_reason(from.reason == EndReason::kSeparated ? v1::END_REASON_SEPARATED
                 : from.reason == EndReason::kRemoved
                     ? v1::END_REASON_REMOVED
                     : v1::END_REASON_FILTERED);
}

void WriteKind(const JointBroken& from, v1::Event* event) {
  v1::JointBroken* to = event->mutable_joint_broken();
  to->set_joint(Number(from.joint));
  to->set_body_a(Number(from.body_a));
  to->set_body_b(Number(from.body_b));
  PHYSD_WRITE(force);
  PHYSD_WRITE(torque);
}

void WriteKind(const BodyDisabled& from, v1::Event* to) {
  to->mutable_body_disabled()->set_body(Number(from.body));
  to->mutable_body_disabled()->set_cause(Number(from.cause));
}

void WriteKind(const BodyRemoved& from, v1::Event* to) {
  to->mutable_body_removed()->set_body(Number(from.body));
  to->mutable_body_removed()->set_cause(Number(from.cause));
}

void WriteKind(const BodyLost& from, v1::Event* to) {
  to->mutable_body_lost()->set_body(Number(from.body));
  to->mutable_body_lost()->set_non_finite(from.non_finite);
}

void WriteKind(const CharacterCrushed& from, v1::Event* event) {
  v1::CharacterCrushed* to = event->mutable_character_crushed();
  to->set_body(Number(from.body));
  to->set_crushing_body(Number(from.crushing_body));
  to->set_crushing_collider(Number(from.crushing_collider));
  PHYSD_WRITE(normal);
}

void WriteKind(const DeepOverlap& from, v1::Event* event) {
  v1::DeepOverlap* to = event->mutable_deep_overlap();
  WritePair(from.pair, to);
  PHYSD_SET(depth);
}

}  // namespace

void Write(const WorldSettings& from, v1::WorldSettings* to) {
  PHYSD_SET(tick_rate_hz);
  PHYSD_SET(substeps);
  to->mutable_velocity_iterations()->Add(from.velocity_iterations.begin(),
                                         from.velocity_iterations.end());
  PHYSD_WRITE(gravity);
  PHYSD_SET(length_unit);
  PHYSD_SET(planar);
  PHYSD_SET(collision_only);
  PHYSD_SET(contact_frequency_hz);
  PHYSD_SET(contact_damping_ratio);
  PHYSD_SET_IF_GIVEN(max_push_out_speed);
  PHYSD_SET(warm_start_coefficient);
  PHYSD_SET(max_effort);
  PHYSD_SET_IF_GIVEN(restitution_threshold);
  PHYSD_SET_IF_GIVEN(contact_tolerance);
  PHYSD_SET_IF_GIVEN(speculative_margin);
  PHYSD_SET(disable_sleeping);
  PHYSD_SET_IF_GIVEN(sleep_speed);
  PHYSD_SET(sleep_seconds);
  PHYSD_SET(history_seconds);
  PHYSD_WRITE(bounds_min);
  PHYSD_WRITE(bounds_max);
}

void Write(const BodyProperties& from, v1::Body* to) {
  to->set_type(from.type == BodyType::kStatic      ? v1::BODY_TYPE_STATIC
               : from.type == BodyType::kKinematic ? v1::BODY_TYPE_KINEMATIC
                                                   : v1::BODY_TYPE_DYNAMIC);
  Write(from.mass, to);
  PHYSD_SET(linear_damping);
  PHYSD_SET(angular_damping);
  PHYSD_SET(gravity_scale);
  PHYSD_WRITE(force);
  PHYSD_WRITE(torque);
  if (from.locked_axes != LockedAxes()) PHYSD_WRITE(locked_axes);
  PHYSD_SET(dominance);
  PHYSD_SET(gyroscopic);
  PHYSD_SET_IF_GIVEN(speculative_margin);
  PHYSD_WRITE_IF_GIVEN(swept_ccd);
  PHYSD_SET(disable_sleeping);
  PHYSD_SET_IF_GIVEN(sleep_speed);
  PHYSD_SET_IF_GIVEN(sleep_seconds);
  PHYSD_WRITE_IF_GIVEN(character);
  if (from.disabled) PHYSD_SET(disabled);
}

void Write(const MassProperties& from, v1::MassProperties* to) {
  PHYSD_SET(mass);
  PHYSD_WRITE(center_of_mass);
  PHYSD_WRITE(inertia);
  PHYSD_WRITE(inertia_rotation);
}

void Write(const ColliderDefinition& from, v1::Collider* to) {
  to->set_id(Number(from.id));
  WritePose(from.pose, to);
  PHYSD_SET(density);
  PHYSD_SET(friction);
  PHYSD_SET_IF_GIVEN(static_friction);
  PHYSD_SET(restitution);
  PHYSD_SET(rolling_resistance);
  to->set_friction_combine(static_cast<v1::CombineMode>(from.friction_combine));
  to->set_restitution_combine(
      static_cast<v1::CombineMode>(from.restitution_combine));
  to->mutable_filter()->set_layers(from.filter.layers);
  to->mutable_filter()->set_mask(from.filter.mask);
  PHYSD_SET(sensor);
  PHYSD_SET(report_impacts);
  PHYSD_WRITE_IF_GIVEN(one_way_normal);
  PHYSD_WRITE(surface_velocity);
  PHYSD_WRITE_IF_GIVEN(reaction);
  if (from.standing_only) PHYSD_SET(standing_only);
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
}

void Write(const CharacterSettings& from, v1::Character* to) {
  PHYSD_SET(max_slope);
  PHYSD_SET_IF_GIVEN(step_height);
  PHYSD_SET_IF_GIVEN(snap_distance);
  PHYSD_SET_IF_GIVEN(push_force);
}

void Write(const CharacterInput& from, v1::CharacterInput* to) {
  PHYSD_WRITE(velocity);
  PHYSD_SET(jump_speed);
  PHYSD_SET(crouch);
  PHYSD_WRITE_IF_GIVEN(rotation);
  PHYSD_SET(number);
}

void Write(const CharacterState& from, v1::CharacterState* to) {
  PHYSD_SET(input_number);
  PHYSD_SET(crouching);
  PHYSD_SET(grounded);
  to->set_ground_body(Number(from.ground_body));
  to->set_ground_collider(Number(from.ground_collider));
  if (from.grounded) PHYSD_WRITE(ground_normal);
  if (from.momentum != Vector3()) PHYSD_WRITE(momentum);
  to->set_crushing_body(Number(from.crushing_body));
  to->set_crushing_collider(Number(from.crushing_collider));
  if (from.crushing_body != BodyId{}) PHYSD_WRITE(crush_normal);
}

void Write(const Progress& from, v1::Progress* to) {
  PHYSD_SET(tick);
  PHYSD_SET(next_body_id);
  PHYSD_SET(next_collider_id);
  PHYSD_SET(next_joint_id);
}

void Write(const Touch& from, v1::Contact* to) {
  WritePair(from.pair, to);
  to->set_sensor(from.pair.sensor);
  PHYSD_WRITE(point);
  PHYSD_WRITE(normal);
  PHYSD_SET(impulse);
  PHYSD_SET(approach_speed);
}

void Write(const Event& from, v1::Event* to) {
  std::visit([to](const auto& kind) { WriteKind(kind, to); }, from);
}

}  // namespace physd::server

#undef PHYSD_SET
#undef PHYSD_SET_IF_GIVEN
#undef PHYSD_WRITE
#undef PHYSD_WRITE_IF_GIVEN
