#ifndef PHYSD_CORE_STATE_WAKING_H_
#define PHYSD_CORE_STATE_WAKING_H_

#include <cstdint>

#include "core/state/state.h"

namespace physd::internal {

// Wakes a dynamic body's island, or a kinematic body and what is jointed to it.
// Either way, it has to be still for the whole time again before it sleeps.
void Wake(State& state, uint32_t body);

// Wakes what rests on a collider or is about to, or is in its water or field.
void WakeNeighbors(State& state, uint32_t collider);
// Wakes what is held to a body by joints and constraints.
void WakeJointed(State& state, uint32_t body);

// For when a character's weight on its ground changes.
void WakeGroundOf(State& state, const CharacterState& character);

void ListJoint(State& state, uint32_t joint);

// Takes a body out of the awake ones, and leaves all else as it is.
void ReleaseSlot(State& state, Body& body);

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_WAKING_H_
