// A character's own motion in one step: walking, jumping, falling and swimming.
//
// It moves among obstacles that stand still where they start the step, in a
// frame that moves with its ground, or in the air with a solid nearby. So
// steady motion changes nothing, and it walks and jumps in a carriage as it
// does on the ground. The frame's own travel, and what moves relative to it,
// are applied afterwards.
#ifndef PHYSD_CORE_MECHANICS_CHARACTERS_OWN_MOTION_H_
#define PHYSD_CORE_MECHANICS_CHARACTERS_OWN_MOTION_H_

#include <cstdint>

#include "core/mechanics/characters/pull.h"
#include "core/mechanics/characters/walker.h"
#include "core/mechanics/media/water.h"
#include "core/state/state.h"

namespace physd::internal {

class OwnMotion {
 public:
  // Uses up the input's jump.
  OwnMotion(const State& state, uint32_t body, const Pull& pull,
            CharacterState& character);

  const WalkSettings& settings() const { return settings_; }
  Vec3 wish() const { return wish_; }
  // Before Take, the velocity with which it meets things.
  Vec3 velocity() const {
    return wish_ + momentum_ + ToFloat(character_.knockback);
  }
  // After Take, the speed with which it left the ground, or zero.
  float takeoff_speed() const { return takeoff_speed_; }
  // Has it go without this much of its knockback, for this step.
  void Withhold(Vec3 knockback) { withheld_ = knockback; }

  // A bound on how far it gets, unless the ground that it leaves is very fast.
  float Reach() const;

  // Moves the walker, and sets the character's ground and momentum. Returns how
  // far the frame moves.
  Vec3 Take(const Surroundings& surroundings, Walker& walker,
            Walker::Walls& walls);

 private:
  // Whether it is pressed onto what is below it.
  bool HasWeight() const { return !weightless_ && gravity_ > 0; }
  Vec3 Knockback() const { return ToFloat(character_.knockback) - withheld_; }
  Vec3 ShiftOf(uint32_t collider, Vec3 point) const;
  float Lightness(const Body& body) const;
  Vec3 LimitCarry(const Body& body, Vec3 normal, Vec3 shift) const;
  bool KeepsMomentum(const Walker& walker) const;
  Vec3 CarriedBy(const std::optional<Ground>& ground) const;
  Vec3 ChooseFrame(const Surroundings& surroundings, Vec3 at) const;
  Vec3 Walk(Walker& walker, Walker::Walls& walls);
  Vec3 Fly(const Surroundings& surroundings, Walker& walker,
           Walker::Walls& walls);
  bool Swims() const;
  Vec3 Swim(Walker& walker, Walker::Walls& walls);
  void LoseKnockback(const Walker::Walls& walls);

  const State& state_;
  const Body& body_;
  CharacterState& character_;
  WalkSettings settings_;
  float seconds_;
  float gravity_;
  bool weightless_;
  Vec3 wish_;
  Vec3 momentum_;
  float jump_;
  float takeoff_speed_ = 0;
  Vec3 withheld_{0};
  WaterEffect water_;
};

inline WalkSettings WalkSettingsOf(const State& state, uint32_t body, Vec3 up) {
  return WalkSettings::From(*state.body_details[body].properties->character,
                            state.tuning, up);
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_CHARACTERS_OWN_MOTION_H_
