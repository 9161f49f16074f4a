#ifndef PHYSD_CORE_WORLD_CHARACTERS_H_
#define PHYSD_CORE_WORLD_CHARACTERS_H_

#include "core/world/simulation.h"

namespace physd::internal {

// Sets the characters' stances and velocities for the coming step.
void MoveCharacters(Simulation& simulation, CharacterEffects& effects);

}  // namespace physd::internal

#endif  // PHYSD_CORE_WORLD_CHARACTERS_H_
