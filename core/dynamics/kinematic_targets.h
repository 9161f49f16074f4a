#ifndef PHYSD_CORE_DYNAMICS_KINEMATIC_TARGETS_H_
#define PHYSD_CORE_DYNAMICS_KINEMATIC_TARGETS_H_

#include <cstdint>

#include "core/collision/broad_phase.h"
#include "core/state/state.h"

namespace physd::internal {

// Sets the velocity that takes a body to `goal` in 1 / `rate` seconds.
void AimAt(const Placement& goal, double rate, Body& body);

// Sets the velocity that takes a body to its target evenly.
void AimAtTarget(State& state, BroadPhase& broad_phase, uint32_t body);

// After a step: puts the body exactly on a target that is due, and stops it.
// Returns whether it has further to go. Bodies may arrive on different threads.
bool ArriveAtTarget(State& state, uint32_t body);

// Counts the step off, and forgets the targets that have been reached.
void CountDownTargets(State& state);

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_KINEMATIC_TARGETS_H_
