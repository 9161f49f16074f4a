#ifndef PHYSD_BODY_H_
#define PHYSD_BODY_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "physd/attachment.h"
#include "physd/character.h"
#include "physd/collider.h"
#include "physd/ids.h"
#include "physd/vector.h"
#include "physd/vehicle.h"

namespace physd {

enum class BodyType : uint8_t {
  kDynamic,    // Moved by forces and contacts.
  kKinematic,  // Moved only by its velocity or target.
  kStatic,     // Moved only by teleporting.
};

// World axes along or about which a dynamic body cannot move.
struct LockedAxes {
  bool linear_x = false;
  bool linear_y = false;
  bool linear_z = false;
  bool angular_x = false;
  bool angular_y = false;
  bool angular_z = false;

  bool operator==(const LockedAxes&) const = default;
};

enum class SweepMode : uint8_t {
  kNonLinear,  // Follows rotation too.
  kLinear,
};

// After each step, the body's path is swept and cut short at what it would
// have passed through.
struct SweptCcd {
  SweepMode mode = SweepMode::kNonLinear;
  // A pair is swept if its relative speed or spin reaches either threshold.
  double linear_threshold = 0;
  double angular_threshold = 0;
  // Whether other dynamic bodies are swept against.
  bool include_dynamic = true;
  // This many hits a step (0 to 16) are resolved where they happen, and the
  // body goes on. After that it moves with what it hit until the step ends.
  int max_impacts = 0;

  bool operator==(const SweptCcd&) const = default;
};

// What is absent comes from the colliders' densities; a mass alone scales
// their inertia. A body with no massive collider weighs 1.
struct MassOverride {
  // Zero means infinite.
  std::optional<double> mass;
  // In the body's frame.
  std::optional<Vector3> center_of_mass;
  // Principal moments about the centre of mass. Zero means infinite.
  std::optional<Vector3> inertia;
  // The axes of `inertia`, in the body's frame.
  Quaternion inertia_rotation;

  bool operator==(const MassOverride&) const = default;
};

// The mass in effect. All but the centre is zero unless the body is dynamic.
struct MassProperties {
  double mass = 0;
  Vector3 center_of_mass;
  Vector3 inertia;
  Quaternion inertia_rotation;
};

// What stepping never changes about a body.
struct BodyProperties {
  BodyType type = BodyType::kDynamic;
  MassOverride mass;
  // Per second: speed decays as exp(-damping * time).
  double linear_damping = 0;
  double angular_damping = 0;
  double gravity_scale = 1;
  // In world axes, at the centre of mass. They act until changed.
  Vector3 force;
  Vector3 torque;
  LockedAxes locked_axes;
  // -127 to 127. A dynamic body is not moved by one of lower dominance.
  int dominance = 0;
  // Keeps angular momentum rather than angular velocity in free flight.
  bool gyroscopic = false;
  // Absent means the world's. A pair uses the smaller of its moving bodies'.
  std::optional<double> speculative_margin;
  std::optional<SweptCcd> swept_ccd;
  bool disable_sleeping = false;
  // Absent means the world's.
  std::optional<double> sleep_speed;
  std::optional<double> sleep_seconds;

  // Makes a kinematic body walk.
  std::optional<CharacterSettings> character;
  // It stops where it is. Nothing meets or finds it, and its joints go slack.
  bool disabled = false;

  // Bodies of one group never meet, unless that is zero.
  uint32_t group = 0;
  // Up to 1,024 bodies that it never meets. They need not exist.
  std::vector<BodyId> ignored_bodies;
  // For a dynamic body. Absent is unbounded.
  std::optional<double> max_linear_speed;
  std::optional<double> max_angular_speed;
  std::optional<VehicleSettings> vehicle;
  std::optional<Attachment> attachment;

  bool operator==(const BodyProperties&) const = default;
};

struct BodyDefinition {
  BodyId id{};
  // Of the body's origin, which need not be its centre of mass.
  Pose pose;
  // Of the centre of mass, in world axes. Ignored for a static body.
  Vector3 linear_velocity;
  Vector3 angular_velocity;
  BodyProperties properties;
  std::vector<ColliderDefinition> colliders;
};

// What stepping changes about a body.
struct BodyState {
  BodyId id{};
  Pose pose;
  Vector3 linear_velocity;
  Vector3 angular_velocity;
  // Always false for a static body.
  bool sleeping = false;

  bool operator==(const BodyState&) const = default;
};

// A move that is under way. See World::SetKinematicTarget.
struct KinematicTarget {
  Pose pose;
  int ticks_left = 0;
};

}  // namespace physd

#endif  // PHYSD_BODY_H_
