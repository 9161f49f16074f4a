#include "core/dynamics/solver.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/parallel/stopwatch.h"

namespace physd::internal {

namespace {

void CopyOut(const SolverBodies& from, size_t first,
             std::span<const uint32_t> slots, SolverBodies& to) {
  for (size_t i = 0; i < slots.size(); ++i) {
    to.velocities[slots[i]] = from.velocities[first + i];
    to.deltas[slots[i]] = from.deltas[first + i];
  }
}

}  // namespace

void Solver::SolveGroups(State& state, WorkerGroup& workers) {
  const std::span<const Group> groups = groups_.all();
  const size_t shared = groups[0].shared_slots.size();
  gathered_.velocities.resize(state.awake_bodies.size());
  gathered_.deltas.resize(state.awake_bodies.size());
  results_ = &gathered_;
  for (const Group& group : groups) {
    if (!group.for_team) continue;
    SolveTogether(state, group, workers);
    if (&group == groups.data())
      CopyOut(solvers_[0].bodies(), 0, group.shared_slots, gathered_);
    CopyOut(solvers_[0].bodies(), shared, group.own_slots, gathered_);
  }
  workers.ForEach(
      groups.size() - 1, 1, [&](size_t begin, size_t end, int worker) {
        WorkerGroup alone;
        for (const Group& group : groups.subspan(begin + 1, end - begin)) {
          if (group.for_team) continue;
          solvers_[worker].Run(
              state, group, hit_chains_.head_starts(), alone,
              [&](int /*only*/) -> SolverResults& { return found_[worker]; });
          CopyOut(solvers_[worker].bodies(), shared, group.own_slots,
                  gathered_);
        }
      });
}

void Solver::SolveTogether(State& state, const Group& group,
                           WorkerGroup& workers) {
  solvers_[0].Run(state, group, hit_chains_.head_starts(), workers,
                  [&](int worker) -> SolverResults& { return found_[worker]; });
}

void Solver::CountEffort(const State& state, StepProfile& profile) const {
  profile.substepped_bodies = profile.direct_bodies = 0;
  profile.most_substeps = state.settings.substeps << plan_.most_doublings();
  for (const Group& group : groups_.all()) {
    if (group.doublings == 0) continue;
    profile.substepped_bodies += group.place_of_slot == nullptr
                                     ? state.awake_bodies.size() - 1
                                     : group.own_slots.size();
  }
  for (const DirectSystem& system : plan_.systems())
    profile.direct_bodies += system.bodies.size();
}

// Groups go through the phases at different times, so each phase gets its share
// of the wall time.
void Solver::ShareOutTime(double seconds, StepProfile& profile) {
  GroupSolver::Times sum;
  profile.factorizations = 0;
  solvers_.ForEach([&](GroupSolver& solver) {
    const GroupSolver::Times times = solver.TakeTimes();
    sum = {sum.prepare + times.prepare, sum.solve + times.solve,
           sum.finish + times.finish, sum.direct + times.direct};
    profile.factorizations += solver.TakeFactorizations();
  });
  const double scale =
      seconds / std::max(sum.prepare + sum.solve + sum.finish, 1e-12);
  profile.prepare_seconds += scale * sum.prepare;
  profile.solve_seconds = scale * sum.solve;
  profile.direct_seconds = scale * sum.direct;
  profile.write_back_seconds = scale * sum.finish;
}

const SolverResults& Solver::Run(State& state, JointList& joints,
                                 PerWorker<ManifoldBins>& bins,
                                 WorkerGroup& workers, StepProfile& profile) {
  Stopwatch stopwatch;
  solvers_.Fit(workers);
  found_.Fit(workers);
  joints.Update(state);
  graph_.Reset(state, joints, bins);
  profile.contacts = graph_.sizes().manifolds;
  profile.joints = graph_.sizes().joints;
  profile.colors = std::popcount(graph_.colors());
  hits_.clear();
  bins.Merge(&ManifoldBins::hits, hits_);
  hit_chains_.Run(state, hits_);
  plan_.Make(state, bins, graph_, workers);
  groups_.Build(state, graph_, plan_, workers.size());
  profile.groups = groups_.all().size();
  CountEffort(state, profile);
  profile.prepare_seconds = stopwatch.Lap();

  if (groups_.all()[0].place_of_slot == nullptr) {
    SolveTogether(state, groups_.all()[0], workers);
    results_ = &solvers_[0].bodies();
  } else {
    SolveGroups(state, workers);
  }

  merged_results_.contacts.clear();
  merged_results_.broken_joints.clear();
  hit_chains_.Report(merged_results_.contacts);
  found_.Merge(&SolverResults::contacts, merged_results_.contacts);
  found_.Merge(&SolverResults::broken_joints, merged_results_.broken_joints);
  ShareOutTime(stopwatch.Lap(), profile);
  return merged_results_;
}

}  // namespace physd::internal
