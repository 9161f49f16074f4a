// A character is a kinematic body that walks. It collides with its solid convex
// colliders, and keeps 1 cm from what it meets. Up is against gravity, or y.
#ifndef PHYSD_CHARACTER_H_
#define PHYSD_CHARACTER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "physd/ids.h"
#include "physd/vector.h"

namespace physd {

// An absent value takes its default in metres, times the length unit.
struct CharacterSettings {
  // The steepest ground, 0 to 1.5 radians. It slides down anything steeper.
  double max_slope = 0.87;
  // The highest step that it climbs. Default 0.3 m.
  std::optional<double> step_height;
  // It follows ground that drops by no more than this. Default 0.3 m.
  std::optional<double> snap_distance;
  // The most with which it pushes a dynamic body. Default 500 N.
  std::optional<double> push_force;
  // With zero it weighs on nothing, and no body or impulse can shift it.
  double mass = 80;

  bool operator==(const CharacterSettings&) const = default;
};

// Returns `settings` with the defaults filled in.
CharacterSettings EffectiveSettings(CharacterSettings settings,
                                    double length_unit);

// It holds until the next input, but for the jump.
struct CharacterInput {
  // Relative to the ground. The upward part counts only if it swims or has no
  // weight.
  Vector3 velocity;
  // If it is on the ground or afloat in the next step, it leaves at this speed.
  double jump_speed = 0;
  // Switches its `standing_only` colliders off. They come back when there is
  // room.
  bool crouch = false;
  // Absent leaves its rotation alone.
  std::optional<Quaternion> rotation;
  // The caller's own, for CharacterState::input_number.
  uint64_t number = 0;
  // The steps that it has left, after which its velocity is zero. Zero is for
  // ever.
  uint32_t ticks = 0;

  bool operator==(const CharacterInput&) const = default;
};

// Something that a character has run into, or that has run into it.
struct CharacterContact {
  BodyId body{};
  ColliderId collider{};
  // Out of it.
  Vector3 normal;

  bool operator==(const CharacterContact&) const = default;
};

// With the body's pose, all that the next step depends on.
struct CharacterState {
  CharacterInput input;
  // Of the last input that a step has used.
  uint64_t input_number = 0;
  bool crouching = false;
  bool grounded = false;
  // Zero unless it is grounded.
  BodyId ground_body{};
  ColliderId ground_collider{};
  Vector3 ground_normal;
  // In the air or on a dynamic body, its velocity apart from the input's.
  Vector3 momentum;
  // Zero unless it is crushed: a kinematic body presses into it, and it has
  // nowhere to go. The normal is the way in which that body pushes.
  BodyId crushing_body{};
  ColliderId crushing_collider{};
  Vector3 crush_normal;
  // The level velocity that impulses and bodies have given it. The ground's
  // friction wears it off.
  Vector3 knockback;
  // Whether it is in water up to its chest.
  bool swimming = false;
  std::optional<uint8_t> ground_material;
  // The walls, ceilings, bodies and characters that it met in the last step.
  std::vector<CharacterContact> contacts;

  bool operator==(const CharacterState&) const = default;
};

}  // namespace physd

#endif  // PHYSD_CHARACTER_H_
