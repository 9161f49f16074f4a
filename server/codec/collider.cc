#include "server/codec/collider.h"

#include "server/codec/fields.h"

namespace physd::server {

// The two enumerations list the modes in the same order.
template <>
void Take(const v1::CombineMode& from, CombineMode& to) {
  to = static_cast<CombineMode>(from);
}

// These two enumerations list the effects in the same order.
template <>
void Take(const v1::ReactionEffect& from, ReactionEffect& to) {
  to = static_cast<ReactionEffect>(from);
}

template <>
void Take(const v1::CollisionFilter& from, CollisionFilter& to) {
  PHYSD_TAKE(layers);
  PHYSD_TAKE(mask);
}

template <>
void Take(const v1::Reaction& from, Reaction& to) {
  PHYSD_TAKE(mask);
  PHYSD_TAKE(min_speed);
  PHYSD_TAKE(kick_speed);
  PHYSD_TAKE(kick_velocity);
  PHYSD_TAKE(own);
  PHYSD_TAKE(other);
}

template <>
void Take(const v1::Water& from, Water& to) {
  PHYSD_TAKE(density);
  PHYSD_TAKE(current);
  PHYSD_TAKE(drag_coefficient);
  PHYSD_TAKE(linear_damping);
  PHYSD_TAKE(angular_damping);
}

template <>
void Take(const v1::Air& from, Air& to) {
  PHYSD_TAKE(density);
  PHYSD_TAKE(drag_coefficient);
  PHYSD_TAKE(wind);
}

template <>
void Take(const v1::Field& from, Field& to) {
  PHYSD_TAKE(acceleration);
  PHYSD_TAKE(radial_acceleration);
  PHYSD_TAKE(planet_radius);
  PHYSD_TAKE(air);
}

template <>
void Take(const v1::SurfaceMaterial& from, SurfaceMaterial& to) {
  to.name = from.name();
  PHYSD_TAKE(friction);
  PHYSD_TAKE(static_friction);
  PHYSD_TAKE(restitution);
}

static void Write(const Water& from, v1::Water* to) {
  PHYSD_SET(density);
  PHYSD_WRITE(current);
  PHYSD_SET(drag_coefficient);
  PHYSD_SET(linear_damping);
  PHYSD_SET(angular_damping);
}

static void Write(const Air& from, v1::Air* to) {
  PHYSD_SET(density);
  PHYSD_SET(drag_coefficient);
  PHYSD_WRITE(wind);
}

static void Write(const Field& from, v1::Field* to) {
  PHYSD_WRITE(acceleration);
  PHYSD_SET(radial_acceleration);
  PHYSD_SET_IF_GIVEN(planet_radius);
  PHYSD_WRITE_IF_GIVEN(air);
}

static void Write(const SurfaceMaterial& from, v1::SurfaceMaterial* to) {
  PHYSD_SET(name);
  PHYSD_SET_IF_GIVEN(friction);
  PHYSD_SET_IF_GIVEN(static_friction);
  PHYSD_SET_IF_GIVEN(restitution);
}

static void Write(const Reaction& from, v1::Reaction* to) {
  PHYSD_SET(mask);
  PHYSD_SET(min_speed);
  PHYSD_SET(kick_speed);
  PHYSD_WRITE(kick_velocity);
  to->set_own(static_cast<v1::ReactionEffect>(from.own));
  to->set_other(static_cast<v1::ReactionEffect>(from.other));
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
  PHYSD_TAKE(water);
  PHYSD_TAKE(field);
  if ((from.has_water() || from.has_field()) && !from.has_sensor())
    to.sensor = true;
  PHYSD_TAKE_LIST(materials);
  return absl::OkStatus();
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
  PHYSD_WRITE_IF_GIVEN(water);
  PHYSD_WRITE_IF_GIVEN(field);
  PHYSD_WRITE_LIST(materials);
}

}  // namespace physd::server
