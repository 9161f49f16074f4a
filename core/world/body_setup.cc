#include "core/world/body_setup.h"

#include <algorithm>

#include "core/base/tolerances.h"
#include "core/collision/sweeps/guard_cast.h"
#include "core/geometry/mass.h"
#include "core/math/symmetric.h"
#include "core/state/body_pairs.h"
#include "core/state/waking.h"

namespace physd::internal {

namespace {

MassMoments MomentsOfColliders(const State& state, const Body& body) {
  MassMoments moments;
  for (const uint32_t index : body.colliders) {
    const ColliderDefinition& collider = *state.collider_definitions[index];
    if (collider.sensor) continue;
    moments.Add(collider.shape.data().moments.Transformed(
                    mat3_cast(normalize(
                        RotationIn(state, collider.pose.rotation).Precise())),
                    PointIn(state, collider.pose.position)),
                collider.density);
  }
  return moments;
}

// The share of a velocity that survives `damping` for `seconds`: exp(-x), from
// plain arithmetic.
float Decay(double damping, double seconds) {
  const double x = damping * seconds;
  return 1 / (1 + x * (1 + x / 2 * (1 + x / 3 * (1 + x / 4))));
}

uint8_t FreeAxes(bool x, bool y, bool z) {
  return (x ? 0 : 1) | (y ? 0 : 2) | (z ? 0 : 4);
}

Symmetry SymmetryOf(const Collider& collider) {
  const Convex& convex = collider.shape->convex;
  if (collider.shape->kind != ShapeKind::kConvex ||
      convex.polytope != nullptr || collider.inner_arm > 0)
    return Symmetry::kNone;
  return convex.kind == ConvexKind::kPoint ? Symmetry::kFull
                                           : Symmetry::kAboutY;
}

void MeasureColliders(State& state, Body& body) {
  body.compound = body.colliders.size() > 1;
  body.extent = body.reach = body.guard_arm = 0;
  body.inner_radius = body.guard_travel = kHuge;
  for (const uint32_t index : body.colliders) {
    ApplyColliderDefinition(state, index);
    const Collider& collider = state.colliders[index];
    body.extent =
        std::max(body.extent, collider.reach + collider.shape->convex.radius);
    if (collider.sensor) continue;
    body.reach = std::max(body.reach, collider.reach);
    body.guard_arm = std::max(body.guard_arm, length(GuardArm(collider)));
    // A mesh's gap from the level says nothing of its inside.
    const float depth = collider.shape->mesh ? 0 : collider.shape->inner.depth;
    body.guard_travel = std::min(body.guard_travel, kGuardTravelShare * depth);
    body.inner_radius =
        std::min(body.inner_radius, collider.shape->convex.inner_radius);
  }
  if (body.colliders.empty()) body.extent = state.tuning.length_unit;
}

void ApplySleep(const WorldSettings& settings, const BodyProperties& properties,
                Body& body) {
  const bool sleeps = body.dynamic() && !settings.disable_sleeping &&
                      !properties.disable_sleeping;
  body.sleep_speed =
      !sleeps ? 0
              : properties.sleep_speed.value_or(settings.sleep_speed.value_or(
                    kDefaultSleepSpeed * settings.length_unit));
  body.sleep_seconds =
      properties.sleep_seconds.value_or(settings.sleep_seconds);
  body.still_seconds = 0;
}

}  // namespace

MassProperties ComputeMass(const State& state, uint32_t body) {
  const BodyProperties& properties = *state.body_details[body].properties;
  const MassOverride& given = properties.mass;
  const MassMoments moments = MomentsOfColliders(state, state.bodies[body]);
  const bool massive = moments.mass > 0;
  const DVec3 centroid = massive ? moments.Center() : DVec3(0);
  MassProperties result;
  result.center_of_mass = ToPublic(
      PointIn(state, given.center_of_mass.value_or(ToPublic(centroid))));
  if (properties.type != BodyType::kDynamic) return result;
  const double natural = massive ? moments.mass : 1;
  result.mass = given.mass.value_or(natural);
  if (given.inertia) {
    result.inertia = *given.inertia;
    result.inertia_rotation = given.inertia_rotation;
    return result;
  }
  // A body with no massive collider turns like a ball of half a metre's radius.
  const PrincipalAxes principal =
      Diagonalize(massive ? moments.InertiaAbout(centroid)
                          : DMat3(0.1 * Square(state.tuning.length_unit)));
  result.inertia = ToPublic(principal.values *
                            (result.mass > 0 ? result.mass / natural : 1));
  result.inertia_rotation = ToPublic(Quat(quat_cast(principal.axes)));
  return result;
}

void ApplyMass(State& state, uint32_t body) {
  Body& record = state.bodies[body];
  // A static body turns about nothing, so its origin serves.
  const MassProperties mass = record.type == BodyType::kStatic
                                  ? MassProperties()
                                  : ComputeMass(state, body);
  const DVec3 shift = Rotate(
      record.rotation, ToDouble(mass.center_of_mass) - record.local_center);
  record.local_center = ToDouble(mass.center_of_mass);
  record.center += shift;
  record.linear += cross(record.angular, Vec3(shift));
  record.inverse_mass = InverseOfMass(mass.mass);
  record.inverse_inertia =
      Vec3(InverseOfMass(mass.inertia.x), InverseOfMass(mass.inertia.y),
           InverseOfMass(mass.inertia.z));
  record.inertia_rotation = ToFloat(mass.inertia_rotation);
  MeasureColliders(state, record);
}

void ApplyProperties(State& state, uint32_t body) {
  Body& record = state.bodies[body];
  const BodyProperties& properties = *state.body_details[body].properties;
  const bool dynamic = record.dynamic();
  const bool planar = state.settings.planar;
  const LockedAxes locked = dynamic ? properties.locked_axes : LockedAxes();
  record.linear_axes =
      FreeAxes(locked.linear_x, locked.linear_y, locked.linear_z || planar);
  record.angular_axes = FreeAxes(locked.angular_x || planar,
                                 locked.angular_y || planar, locked.angular_z);
  record.linear *= record.free_linear();
  record.angular *= record.free_angular();
  const float weight = record.inverse_mass > 0 ? properties.gravity_scale : 0;
  record.acceleration =
      record.free_linear() * (state.tuning.gravity * weight +
                              ToFloat(properties.force) * record.inverse_mass);
  record.has_torque = ToFloat(properties.torque) != Vec3(0);
  record.linear_decay = Decay(dynamic ? properties.linear_damping : 0,
                              state.tuning.substep_seconds);
  record.angular_decay = Decay(dynamic ? properties.angular_damping : 0,
                               state.tuning.substep_seconds);
  record.disabled = properties.disabled;
  record.character = properties.character.has_value();
  record.dominance = static_cast<int8_t>(properties.dominance);
  record.gyroscopic = properties.gyroscopic &&
                      record.free_angular() == Vec3(1) &&
                      MinComponent(record.inverse_inertia) > 0;
  record.swept = dynamic && properties.swept_ccd;
  record.margin_limit =
      record.type == BodyType::kStatic
          ? kHuge
          : properties.speculative_margin.value_or(
                state.settings.speculative_margin.value_or(kHuge));
  ApplySleep(state.settings, properties, record);
  if (properties.vehicle) state.components.vehicles.at(body).model = nullptr;
}

void ApplyColliderDefinition(State& state, uint32_t collider) {
  Collider& record = state.colliders[collider];
  const ColliderDefinition& definition = *state.collider_definitions[collider];
  record.shape = &definition.shape.data();
  const auto character = state.characters.find(record.body);
  const bool crouched = definition.standing_only &&
                        character != state.characters.end() &&
                        character->second.crouching;
  record.filter =
      crouched || state.body_details[record.body].properties->disabled
          ? CollisionFilter{0, 0}
          : definition.filter;
  state.reaction_count +=
      (definition.reaction ? 1 : 0) - (record.reacts ? 1 : 0);
  record.reacts = definition.reaction.has_value();
  state.sensor_count += (definition.sensor ? 1 : 0) - (record.sensor ? 1 : 0);
  record.sensor = definition.sensor;
  const bool medium = definition.water || definition.field;
  if (record.medium && !medium) WakeNeighbors(state, collider);
  state.components.medium_count += (medium ? 1 : 0) - (record.medium ? 1 : 0);
  record.medium = medium;
  record.selective = IsSelective(*state.body_details[record.body].properties);
  record.rotation = RotationIn(state, definition.pose.rotation);
  record.turned = record.rotation != kNoRotation;
  record.offset = PointIn(state, definition.pose.position) -
                  state.bodies[record.body].local_center;
  record.far_offset = length(record.offset) > 4 * state.tuning.length_unit;
  record.reach = record.shape->SpinReach(conjugate(record.rotation) *
                                         Vec3(-record.offset));
  record.inner_arm = length(GuardArm(record));
  // A lone collider's is mostly the rounding of its centre of mass.
  if (record.inner_arm <
      kRoundingShare * (record.reach + record.shape->convex.radius))
    record.inner_arm = 0;
  record.symmetry = SymmetryOf(record);
  record.type = state.bodies[record.body].type;
  record.own_reach =
      record.inner_arm == 0
          ? record.reach
          : record.shape->SpinReach(record.shape->inner.position);
}

}  // namespace physd::internal
