#ifndef PHYSD_CORE_DYNAMICS_SUBSTEPS_H_
#define PHYSD_CORE_DYNAMICS_SUBSTEPS_H_

#include <span>

#include "core/dynamics/group_solver.h"
#include "core/state/state.h"

namespace physd::internal {

// Takes groups that have begun a step through its configured substeps, side by
// side, and calls the user's hooks and constraints in between. Those see the
// whole world, so if there are any, the groups must be all of it.
void RunSubsteps(const State& state, std::span<GroupSolver> solvers);

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_SUBSTEPS_H_
