#ifndef PHYSD_COLLIDER_H_
#define PHYSD_COLLIDER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "physd/ids.h"
#include "physd/medium.h"
#include "physd/shape.h"
#include "physd/vector.h"

namespace physd {

// How two colliders' coefficients combine. The mode listed first wins;
// kUnspecified has no say, and two of them give the average.
enum class CombineMode : uint8_t {
  kUnspecified,
  kAverage,
  kMinimum,
  kMaximum,
  kMultiply,
};

// Two colliders meet if each one's mask shares a bit with the other's layers.
struct CollisionFilter {
  uint32_t layers = 1;
  uint32_t mask = UINT32_MAX;

  bool operator==(const CollisionFilter&) const = default;
};

enum class ReactionEffect : uint8_t { kNone, kDisable, kRemove };

// What a collider does at the end of a step in which a touch of it starts.
struct Reaction {
  // The other collider must share a bit of its layers with this.
  uint32_t mask = UINT32_MAX;
  // The least approach speed.
  double min_speed = 0;
  // Added to the velocity of the other body, if that is dynamic or a character:
  // away along the normal, and in this collider's frame.
  double kick_speed = 0;
  Vector3 kick_velocity;
  // On the two bodies.
  ReactionEffect own = ReactionEffect::kNone;
  ReactionEffect other = ReactionEffect::kNone;

  bool operator==(const Reaction&) const = default;
};

// What some of the triangles of a mesh are made of. An absent value is the
// collider's, but a `friction` also stands for the static one.
struct SurfaceMaterial {
  // The caller's own, up to 256 bytes.
  std::string name;
  std::optional<double> friction;
  std::optional<double> static_friction;
  std::optional<double> restitution;

  bool operator==(const SurfaceMaterial&) const = default;
};

struct ColliderDefinition {
  ColliderId id{};
  Shape shape;
  // Relative to the body.
  Pose pose;
  // Mass per cubic (planar: square) unit. Sensors add no mass.
  double density = 1000;
  // The coefficient while sliding.
  double friction = 0.6;
  // The coefficient at rest. Absent means `friction`.
  std::optional<double> static_friction;
  // 0 to 1.
  double restitution = 0;
  // The torque against rolling, over normal force times rolling radius. A pair
  // uses the larger of its two values.
  double rolling_resistance = 0;
  CombineMode friction_combine = CombineMode::kUnspecified;
  CombineMode restitution_combine = CombineMode::kUnspecified;
  CollisionFilter filter;
  // Reports overlaps and pushes nothing.
  bool sensor = false;
  // Asks for Impact events.
  bool report_impacts = false;
  // In the collider's frame. Only bodies on this side of it are held.
  std::optional<Vector3> one_way_normal;
  // In the collider's frame: a conveyor belt's velocity.
  Vector3 surface_velocity;
  std::optional<Reaction> reaction;
  // Nothing meets or finds it while its body is a character that crouches.
  bool standing_only = false;

  // Either needs a sensor.
  std::optional<Water> water;
  std::optional<Field> field;
  // Up to 255, by the numbers in the shape's `materials`. A number with no
  // entry has the collider's own values.
  std::vector<SurfaceMaterial> materials;

  bool operator==(const ColliderDefinition&) const = default;
};

}  // namespace physd

#endif  // PHYSD_COLLIDER_H_
