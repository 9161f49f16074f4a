#include "core/dynamics/substeps.h"

#include <vector>

#include "core/dynamics/substep_access.h"

namespace physd::internal {

namespace {

template <typename Visit>
void ForEachAwakeConstraint(const State& state, Visit visit) {
  for (const UserConstraint& user : state.constraints) {
    if (state.bodies[user.body_a].awake() ||
        state.bodies[user.body_b].awake()) {
      state.RunUserCode([&] { visit(*user.constraint); });
    }
  }
}

void RunSubstep(const State& state, int index, std::span<GroupSolver> solvers) {
  const std::vector<int>& schedule = state.settings.velocity_iterations;
  const int iterations = schedule.empty() ? 1 : schedule[index];
  SubstepAccess access(state, solvers, index);
  if (state.hooks.substep_started)
    state.RunUserCode([&] { state.hooks.substep_started(access); });
  for (GroupSolver& solver : solvers) solver.Accelerate(index == 0);
  ForEachAwakeConstraint(state,
                         [&](Constraint& user) { user.WarmStart(access); });
  for (int iteration = 0; iteration < iterations; ++iteration) {
    ForEachAwakeConstraint(state,
                           [&](Constraint& user) { user.Solve(access, true); });
    for (GroupSolver& solver : solvers) solver.Iterate(iteration);
  }
  for (GroupSolver& solver : solvers) solver.Move(iterations);
  ForEachAwakeConstraint(state,
                         [&](Constraint& user) { user.Solve(access, false); });
  for (GroupSolver& solver : solvers)
    solver.Relax(index + 1 == state.settings.substeps);
  if (state.hooks.substep_ended)
    state.RunUserCode([&] { state.hooks.substep_ended(access); });
}

}  // namespace

void RunSubsteps(const State& state, std::span<GroupSolver> solvers) {
  for (int index = 0; index < state.settings.substeps; ++index)
    RunSubstep(state, index, solvers);
  for (GroupSolver& solver : solvers) solver.Bounce();
}

}  // namespace physd::internal
