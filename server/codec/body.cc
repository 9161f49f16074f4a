#include "server/codec/body.h"

#include "server/codec/fields.h"

namespace physd::server {

template <>
void Take(const v1::SweepMode& from, SweepMode& to) {
  to = from == v1::SWEEP_MODE_LINEAR ? SweepMode::kLinear
                                     : SweepMode::kNonLinear;
}

template <>
void Take(const v1::BodyType& from, BodyType& to) {
  to = from == v1::BODY_TYPE_STATIC      ? BodyType::kStatic
       : from == v1::BODY_TYPE_KINEMATIC ? BodyType::kKinematic
                                         : BodyType::kDynamic;
}

template <>
void Take(const v1::SweptCcd& from, SweptCcd& to) {
  PHYSD_TAKE(mode);
  PHYSD_TAKE(linear_threshold);
  PHYSD_TAKE(angular_threshold);
  PHYSD_TAKE(include_dynamic);
  PHYSD_TAKE(max_impacts);
}

template <>
void Take(const v1::Body& from, MassOverride& to) {
  PHYSD_TAKE(mass);
  PHYSD_TAKE(center_of_mass);
  PHYSD_TAKE(inertia);
  PHYSD_TAKE(inertia_rotation);
}

static void Write(const SweptCcd& from, v1::SweptCcd* to) {
  to->set_mode(from.mode == SweepMode::kLinear ? v1::SWEEP_MODE_LINEAR
                                               : v1::SWEEP_MODE_NON_LINEAR);
  PHYSD_SET(linear_threshold);
  PHYSD_SET(angular_threshold);
  PHYSD_SET(include_dynamic);
  PHYSD_SET(max_impacts);
}

static void Write(const MassOverride& from, v1::Body* to) {
  PHYSD_SET_IF_GIVEN(mass);
  PHYSD_WRITE_IF_GIVEN(center_of_mass);
  PHYSD_WRITE_IF_GIVEN(inertia);
  if (from.inertia_rotation != Quaternion()) PHYSD_WRITE(inertia_rotation);
}

absl::Status ReadOwnFields(const v1::Body& from, BodyProperties& to) {
  PHYSD_RETURN_IF_ERROR(CheckEnum("type", from.type(), v1::BodyType_IsValid));
  PHYSD_RETURN_IF_ERROR(CheckEnum("swept_ccd.mode", from.swept_ccd().mode(),
                                  v1::SweepMode_IsValid));
  Take(from, to.mass);
  PHYSD_TAKE(type);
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
  PHYSD_TAKE(group);
  PHYSD_TAKE_LIST(ignored_bodies);
  PHYSD_TAKE(max_linear_speed);
  PHYSD_TAKE(max_angular_speed);
  return absl::OkStatus();
}

void WriteOwnFields(const BodyProperties& from, v1::Body* to) {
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
  if (from.disabled) PHYSD_SET(disabled);
  if (from.group != 0) PHYSD_SET(group);
  for (const BodyId id : from.ignored_bodies)
    to->add_ignored_bodies(Number(id));
  PHYSD_SET_IF_GIVEN(max_linear_speed);
  PHYSD_SET_IF_GIVEN(max_angular_speed);
}

void Write(const MassProperties& from, v1::MassProperties* to) {
  PHYSD_SET(mass);
  PHYSD_WRITE(center_of_mass);
  PHYSD_WRITE(inertia);
  PHYSD_WRITE(inertia_rotation);
}

absl::Status FromBodyCheck(const absl::Status& status) {
  return OutOfField("mass", status);
}

}  // namespace physd::server
