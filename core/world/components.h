// Keeps the records of a body's components in step with its properties.
#ifndef PHYSD_CORE_WORLD_COMPONENTS_H_
#define PHYSD_CORE_WORLD_COMPONENTS_H_

#include <cstdint>

#include "core/world/simulation.h"

namespace physd::internal {

// Adds and removes records, once the body has its new properties. `old` are
// those that it had, which for a new body are the defaults.
void ListComponents(State& state, uint32_t index, const BodyProperties& old);

// For a body that is about to go.
void ForgetComponents(State& state, uint32_t index);

// Follows a change of the rules by which the body passes through others.
void RevisitSelection(Simulation& simulation, uint32_t index);

// Follows the coming or going of the body `id`, which ties its followers to
// others.
void RevisitFollowers(Simulation& simulation, BodyId id);

// Puts those that an edit has left elsewhere where their offsets say.
void PlaceFollowers(Simulation& simulation,
                    std::span<const Follower> followers);

}  // namespace physd::internal

#endif  // PHYSD_CORE_WORLD_COMPONENTS_H_
