#ifndef PHYSD_EVENTS_H_
#define PHYSD_EVENTS_H_

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "physd/character.h"
#include "physd/ids.h"
#include "physd/joint.h"
#include "physd/vector.h"

namespace physd {

// Two colliders. Body a has the lower id, and normals point from a to b.
struct ColliderPair {
  BodyId body_a{};
  BodyId body_b{};
  ColliderId collider_a{};
  ColliderId collider_b{};
  // Whether either collider is a sensor.
  bool sensor = false;

  bool operator==(const ColliderPair&) const = default;
};

// Where and how hard two colliders touch.
struct Touch {
  // The materials fit in its padding.
  [[no_unique_address]] ColliderPair pair;
  // At the point, of a side whose shape has `materials`.
  std::optional<uint8_t> material_a;
  std::optional<uint8_t> material_b;
  Vector3 point;
  Vector3 normal;
  // Along the normal, over the step. Zero for a sensor.
  double impulse = 0;
  // How fast the surfaces were closing.
  double approach_speed = 0;

  bool operator==(const Touch&) const = default;
};

// The pair overlaps or pushes. Exactly one CollisionEnded will follow.
struct CollisionStarted : Touch {};

// A new hit within a pair that already touches, faster than the restitution
// threshold. Needs ColliderDefinition::report_impacts on either collider.
struct Impact : Touch {};

enum class EndReason : uint8_t {
  kSeparated,
  kRemoved,   // A collider or its body was removed.
  kFiltered,  // After an edit, the pair no longer collides in the same way.
};

struct CollisionEnded {
  ColliderPair pair;
  EndReason reason = EndReason::kSeparated;

  bool operator==(const CollisionEnded&) const = default;
};

// The joint passed its break threshold and was removed.
struct JointBroken {
  JointId joint{};
  BodyId body_a{};
  BodyId body_b{};
  Vector3 force;
  Vector3 torque;

  bool operator==(const JointBroken&) const = default;
};

// A warning: a collider was added deep inside another. It comes with the first
// step after that, at most once for each new collider.
struct DeepOverlap {
  ColliderPair pair;
  double depth = 0;

  bool operator==(const DeepOverlap&) const = default;
};

// By the reaction of the collider `cause`. The ends of its touches come first.
struct BodyDisabled {
  BodyId body{};
  ColliderId cause{};

  bool operator==(const BodyDisabled&) const = default;
};

// Likewise, with what went with it.
struct BodyRemoved {
  BodyId body{};
  ColliderId cause{};
  std::vector<ColliderId> colliders;
  std::vector<JointId> joints;

  bool operator==(const BodyRemoved&) const = default;
};

// The body left the world's bounds, or its motion stopped being finite, and it
// has been disabled. The ends of its touches come first.
struct BodyLost {
  BodyId body{};
  bool non_finite = false;

  bool operator==(const BodyLost&) const = default;
};

// A character has begun to be crushed: see CharacterState::crushing_body, which
// is zero again once that is over.
struct CharacterCrushed {
  BodyId body{};
  BodyId crushing_body{};
  ColliderId crushing_collider{};
  Vector3 normal;

  bool operator==(const CharacterCrushed&) const = default;
};

// Something has joined a character's CharacterState::contacts.
struct CharacterHit {
  BodyId body{};
  CharacterContact contact;
  double approach_speed = 0;

  bool operator==(const CharacterHit&) const = default;
};

// Later releases may add kinds.
using Event = std::variant<CollisionStarted, CollisionEnded, Impact,
                           JointBroken, DeepOverlap, BodyDisabled, BodyRemoved,
                           BodyLost, CharacterCrushed, CharacterHit>;

}  // namespace physd

#endif  // PHYSD_EVENTS_H_
