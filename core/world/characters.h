#ifndef PHYSD_CORE_WORLD_CHARACTERS_H_
#define PHYSD_CORE_WORLD_CHARACTERS_H_

#include "core/world/simulation.h"

namespace physd::internal {

// Sets the characters' stances and velocities for the coming step.
void MoveCharacters(Simulation& simulation);

// Throws a character into the air at `velocity`.
void Launch(State& state, uint32_t body, Vec3 velocity);

}  // namespace physd::internal

#endif  // PHYSD_CORE_WORLD_CHARACTERS_H_
