// What a character meets in a step, which its state lists and its events
// announce.
#ifndef PHYSD_CORE_MECHANICS_CHARACTERS_ENCOUNTERS_H_
#define PHYSD_CORE_MECHANICS_CHARACTERS_ENCOUNTERS_H_

#include <vector>

#include "core/mechanics/characters/surroundings.h"

namespace physd::internal {

class Encounters {
 public:
  Encounters(State& state, uint32_t body, CharacterState& character)
      : state_(state), body_(body), character_(character) {}

  // Keeps those of the character's contacts that it is still at. It keeps a gap
  // from what it meets, and would otherwise meet a wall anew every few steps.
  void DropParted(const Surroundings& surroundings);
  // Returns whether it is new. `normal` points out of the collider.
  bool Add(uint32_t collider, Vec3 normal, float approach_speed);

 private:
  State& state_;
  uint32_t body_;
  CharacterState& character_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_CHARACTERS_ENCOUNTERS_H_
