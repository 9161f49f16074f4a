// The ranges of settings, bodies and colliders.
#include "physd/validation.h"

#include "core/base/field_checks.h"
#include "core/base/tolerances.h"
#include "core/geometry/shape_data.h"
#include "core/math/rotation.h"
#include "core/world/component_validation.h"

namespace physd {

namespace {

using internal::FieldChecks;
using internal::kLargestCoordinate;
using internal::kLargestForce;
using internal::kLargestFriction;
using internal::kLargestSpeed;

constexpr double kLargestMass = 1e18;
constexpr double kLargestRate = 1e6;

absl::Status ValidateSweep(const SweptCcd& sweep) {
  return FieldChecks()
      .Require("mode", sweep.mode <= SweepMode::kLinear, "is not a mode")
      .Range("linear_threshold", sweep.linear_threshold, 0, kLargestSpeed)
      .Range("angular_threshold", sweep.angular_threshold, 0, kLargestSpeed)
      .Range("max_impacts", sweep.max_impacts, 0, 16)
      .status();
}

absl::Status ValidateMass(const MassOverride& mass) {
  return FieldChecks()
      .Range("mass", mass.mass, 0, kLargestMass)
      .Range("center_of_mass", mass.center_of_mass, -kLargestCoordinate,
             kLargestCoordinate)
      .Range("inertia", mass.inertia, 0, kLargestMass)
      .Rotation("inertia_rotation", mass.inertia_rotation)
      .status();
}

absl::Status ValidateCharacter(const CharacterSettings& character) {
  return FieldChecks()
      .Range("max_slope", character.max_slope, 0, 1.5)
      .Range("step_height", character.step_height, 0, kLargestCoordinate)
      .Range("snap_distance", character.snap_distance, 0, kLargestCoordinate)
      .Range("push_force", character.push_force, 0, kLargestForce)
      .Range("mass", character.mass, 0, kLargestMass)
      .status();
}

absl::Status ValidateReaction(const Reaction& reaction) {
  return FieldChecks()
      .Range("min_speed", reaction.min_speed, 0, kLargestSpeed)
      .Range("kick_speed", reaction.kick_speed, -kLargestSpeed, kLargestSpeed)
      .Range("kick_velocity", reaction.kick_velocity, -kLargestSpeed,
             kLargestSpeed)
      .Require("own", reaction.own <= ReactionEffect::kRemove,
               "is not an effect")
      .Require("other", reaction.other <= ReactionEffect::kRemove,
               "is not an effect")
      .status();
}

absl::Status ValidateMaterial(const ColliderDefinition& collider) {
  return FieldChecks()
      .Range("density", collider.density, 0, kLargestMass)
      .Range("friction", collider.friction, 0, kLargestFriction)
      .Range("static_friction", collider.static_friction, 0, kLargestFriction)
      .Range("restitution", collider.restitution, 0, 1)
      .Range("rolling_resistance", collider.rolling_resistance, 0,
             kLargestFriction)
      .Require("friction_combine",
               collider.friction_combine <= CombineMode::kMultiply,
               "is not a mode")
      .Require("restitution_combine",
               collider.restitution_combine <= CombineMode::kMultiply,
               "is not a mode")
      .status();
}

}  // namespace

absl::Status Validate(const WorldSettings& settings) {
  const std::vector<int>& iterations = settings.velocity_iterations;
  FieldChecks checks;
  checks.Range("tick_rate_hz", settings.tick_rate_hz, 1, 10'000)
      .Range("substeps", settings.substeps, 1, 256)
      .Require(
          "velocity_iterations",
          iterations.empty() || std::ssize(iterations) == settings.substeps,
          "must be empty, or have one count for each of the substeps")
      .Range("max_effort", settings.max_effort, 1, 256)
      .Range("gravity", settings.gravity, -kLargestCoordinate,
             kLargestCoordinate)
      .Range("length_unit", settings.length_unit, 0.001, 10'000)
      .Range("contact_frequency_hz", settings.contact_frequency_hz, 0.001,
             kLargestRate)
      .Range("contact_damping_ratio", settings.contact_damping_ratio, 0,
             kLargestRate)
      .Range("max_push_out_speed", settings.max_push_out_speed, 0,
             kLargestSpeed)
      .Range("warm_start_coefficient", settings.warm_start_coefficient, 0, 1)
      .Range("restitution_threshold", settings.restitution_threshold, 0,
             kLargestSpeed)
      .Range("contact_tolerance", settings.contact_tolerance, 0,
             kLargestCoordinate)
      .Range("speculative_margin", settings.speculative_margin, 0,
             kLargestCoordinate)
      .Range("sleep_speed", settings.sleep_speed, 0, kLargestSpeed)
      .Range("sleep_seconds", settings.sleep_seconds, 0, 3600)
      .Range("history_seconds", settings.history_seconds, 0, 10)
      .Range("bounds_min", settings.bounds_min, -kLargestCoordinate,
             kLargestCoordinate)
      .Range("bounds_max", settings.bounds_max, -kLargestCoordinate,
             kLargestCoordinate)
      .Require("bounds_max",
               settings.bounds_max.x > settings.bounds_min.x &&
                   settings.bounds_max.y > settings.bounds_min.y &&
                   (settings.planar ||
                    settings.bounds_max.z > settings.bounds_min.z),
               "must be above bounds_min in each coordinate");
  for (size_t i = 0; i < iterations.size() && checks.status().ok(); ++i) {
    checks.Range("velocity_iterations[" + std::to_string(i) + "]",
                 iterations[i], 1, 64);
  }
  return checks.status();
}

absl::Status Validate(const BodyProperties& properties) {
  absl::Status status =
      FieldChecks()
          .Require("type", properties.type <= BodyType::kStatic,
                   "is not a type of body")
          .Nested("mass", ValidateMass(properties.mass))
          .Range("linear_damping", properties.linear_damping, 0, kLargestRate)
          .Range("angular_damping", properties.angular_damping, 0, kLargestRate)
          .Range("gravity_scale", properties.gravity_scale, -kLargestRate,
                 kLargestRate)
          .Range("force", properties.force, -kLargestForce, kLargestForce)
          .Range("torque", properties.torque, -kLargestForce, kLargestForce)
          .Range("dominance", properties.dominance, -127, 127)
          .Range("speculative_margin", properties.speculative_margin, 0,
                 kLargestCoordinate)
          .Nested("swept_ccd",
                  ValidateSweep(properties.swept_ccd.value_or(SweptCcd())))
          .Range("sleep_speed", properties.sleep_speed, 0, kLargestSpeed)
          .Range("sleep_seconds", properties.sleep_seconds, 0, 3600)
          .Require(
              "type",
              !properties.character || properties.type == BodyType::kKinematic,
              "must be kinematic for a character")
          .Nested("character", ValidateCharacter(properties.character.value_or(
                                   CharacterSettings())))
          .status();
  status.Update(internal::ValidateComponents(properties));
  return status;
}

absl::Status Validate(const BodyDefinition& body, bool planar) {
  absl::Status status = Validate(body.pose, planar);
  status.Update(ValidateVelocity(body.linear_velocity, "linear_velocity"));
  status.Update(ValidateVelocity(body.angular_velocity, "angular_velocity"));
  status.Update(Validate(body.properties));
  for (size_t i = 0; i < body.colliders.size() && status.ok(); ++i) {
    status = FieldChecks()
                 .Nested("colliders", i, Validate(body.colliders[i], planar))
                 .status();
  }
  return status;
}

absl::Status Validate(const ColliderDefinition& collider, bool planar) {
  const Vector3 normal = collider.one_way_normal.value_or(Vector3{0, 1, 0});
  absl::Status status =
      FieldChecks()
          .Require("shape", static_cast<bool>(collider.shape), "is missing")
          .Require(
              "shape",
              !collider.shape || collider.shape.data().convex.planar == planar,
              "must be planar if and only if the world is")
          .Range("one_way_normal", normal, -kLargestCoordinate,
                 kLargestCoordinate)
          .Require("one_way_normal", length(internal::ToDouble(normal)) > 0,
                   "must not be zero")
          .Range("surface_velocity", collider.surface_velocity, -kLargestSpeed,
                 kLargestSpeed)
          .Nested("reaction", collider.reaction
                                  ? ValidateReaction(*collider.reaction)
                                  : absl::OkStatus())
          .status();
  status.Update(Validate(collider.pose, planar));
  status.Update(ValidateMaterial(collider));
  status.Update(internal::ValidateComponents(collider));
  return status;
}

absl::Status Validate(const Pose& pose, bool planar) {
  return FieldChecks()
      .Range("position", pose.position, -kLargestCoordinate, kLargestCoordinate)
      .Rotation("rotation", pose.rotation)
      .Require("rotation",
               !planar || internal::IsAboutZ(internal::ToFloat(pose.rotation)),
               "must be about z in a planar world")
      .status();
}

absl::Status ValidatePoint(const Vector3& point, std::string_view field) {
  return FieldChecks()
      .Range(field, point, -kLargestCoordinate, kLargestCoordinate)
      .status();
}

absl::Status ValidateVelocity(const Vector3& velocity, std::string_view field) {
  return FieldChecks()
      .Range(field, velocity, -kLargestSpeed, kLargestSpeed)
      .status();
}

absl::Status ValidateImpulse(const Vector3& impulse, std::string_view field) {
  return FieldChecks()
      .Range(field, impulse, -kLargestForce, kLargestForce)
      .status();
}

}  // namespace physd
