// Shares a step's work out among its bodies, for World::CostliestBodies.
#ifndef PHYSD_CORE_WORLD_COSTS_H_
#define PHYSD_CORE_WORLD_COSTS_H_

#include "core/world/simulation.h"

namespace physd::internal {

// Call it just after the solver has run. It takes time only for the bodies that
// had extra effort.
void NoteEfforts(Simulation& simulation, const Solver& solver);

}  // namespace physd::internal

#endif  // PHYSD_CORE_WORLD_COSTS_H_
