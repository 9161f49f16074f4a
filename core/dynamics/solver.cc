#include "core/dynamics/solver.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/scratch.h"
#include "core/dynamics/substeps.h"
#include "core/parallel/stopwatch.h"

namespace physd::internal {

void Solver::CopyOut(const SolverBodies& bodies, const Group& group,
                     bool with_shared, WorkerGroup& workers) {
  const auto copy = [&](size_t place, size_t slot) {
    velocities_[slot] = bodies.VelocityOf(place);
    deltas_[slot] = bodies.DeltaOf(place);
  };
  const bool whole = group.place_of_slot == nullptr;
  const size_t shared = group.shared_slots.size();
  for (size_t place = 0; with_shared && place < shared; ++place)
    copy(place, group.shared_slots[place]);
  workers.ForEach(whole ? deltas_.size() : group.own_slots.size(), 512,
                  [&](size_t begin, size_t end, int /*worker*/) {
                    for (size_t i = begin; i < end; ++i)
                      copy(shared + i, whole ? i : group.own_slots[i]);
                  });
}

void Solver::Solve(State& state, std::span<const Group> groups,
                   std::span<GroupSolver> solvers, int first_worker,
                   WorkerGroup& workers) {
  Stopwatch stopwatch;
  GroupSolver::Tally& tally = solvers[0].tally();
  for (size_t i = 0; i < groups.size(); ++i)
    solvers[i].Begin(state, groups[i], hit_chains_.head_starts(),
                     {&found_, first_worker}, workers);
  tally.prepare_seconds += stopwatch.Lap();
  RunSubsteps(state, solvers);
  tally.solve_seconds += stopwatch.Lap();
  for (size_t i = 0; i < groups.size(); ++i) {
    solvers[i].End();
    CopyOut(solvers[i].bodies(), groups[i], &groups[i] == groups_.all().data(),
            workers);
  }
  tally.finish_seconds += stopwatch.Lap();
}

void Solver::SolveGroups(State& state, WorkerGroup& workers) {
  const std::span<const Group> for_team = groups_.for_team();
  const std::span<const Group> for_workers =
      groups_.all().subspan(for_team.size());
  const size_t count = state.awake_bodies.size();
  const bool in_place =
      for_team[0].place_of_slot == nullptr && !for_team[0].planar;
  velocities_.resize(in_place ? 0 : count);
  deltas_.resize(in_place ? 0 : count);
  solvers_.resize(std::max(
      {solvers_.size(), for_team.size(), static_cast<size_t>(workers.size())}));
  Solve(state, for_team, std::span(solvers_).first(for_team.size()), 0,
        workers);
  const SolverBodies& first = solvers_[0].bodies();
  solved_ =
      in_place ? first.AsSolved(count) : SolvedBodies{velocities_, deltas_};
  workers.ForEach(for_workers.size(), 1,
                  [&](size_t begin, size_t end, int worker) {
                    WorkerGroup alone;
                    for (size_t i = begin; i < end; ++i)
                      Solve(state, for_workers.subspan(i, 1),
                            {&solvers_[worker], 1}, worker, alone);
                  });
}

void Solver::UndoMotion(uint32_t slot) {
  if (velocities_.empty()) {
    SolverBodies& bodies = solvers_[0].bodies();
    bodies.Write({}, bodies.velocities, slot);
    bodies.SetDelta(slot, {});
  } else {
    velocities_[slot] = {};
    deltas_[slot] = {};
  }
}

void Solver::CountEffort(const State& state, StepProfile& profile) const {
  profile.substepped_bodies = profile.direct_bodies = 0;
  profile.most_substeps = state.settings.substeps << plan_.most_doublings();
  for (const Group& group : groups_.all())
    profile.substepped_bodies +=
        group.doublings > 0 ? group.own_slots.size() : 0;
  for (const DirectSystem& system : plan_.systems())
    profile.direct_bodies += system.bodies.size();
}

// Groups go through the phases at different times, so each phase gets its share
// of the wall time.
void Solver::ShareOutTime(double seconds, StepProfile& profile) {
  GroupSolver::Tally sum;
  for (GroupSolver& solver : solvers_) {
    const GroupSolver::Tally tally = std::exchange(solver.tally(), {});
    sum.prepare_seconds += tally.prepare_seconds;
    sum.solve_seconds += tally.solve_seconds;
    sum.finish_seconds += tally.finish_seconds;
    sum.direct_seconds += tally.direct_seconds;
    sum.factorizations += tally.factorizations;
  }
  const double scale =
      seconds /
      std::max(sum.prepare_seconds + sum.solve_seconds + sum.finish_seconds,
               1e-12);
  profile.prepare_seconds += scale * sum.prepare_seconds;
  profile.solve_seconds = scale * sum.solve_seconds;
  profile.direct_seconds = scale * sum.direct_seconds;
  profile.write_back_seconds = scale * sum.finish_seconds;
  profile.factorizations = sum.factorizations;
}

const SolverResults& Solver::Run(State& state, JointList& joints,
                                 PerWorker<ManifoldBins>& bins,
                                 std::span<ScalarConstraint* const> scalars,
                                 WorkerGroup& workers, StepProfile& profile) {
  Stopwatch stopwatch;
  found_.Fit(workers);
  ClearScratch(merged_results_.contacts);
  joints.Update(state);
  graph_.Reset(state, joints, bins, scalars, arena_);
  profile.contacts = graph_.sizes().manifolds;
  profile.joints = graph_.sizes().joints;
  profile.colors = std::popcount(graph_.colors());
  hits_.clear();
  bins.Merge(&ManifoldBins::hits, hits_);
  hit_chains_.Run(state, hits_);
  plan_.Make(state, bins, graph_, arena_, workers);
  groups_.Build(state, graph_, plan_, arena_, workers);
  arena_.Close();
  profile.groups = groups_.all().size();
  CountEffort(state, profile);
  profile.prepare_seconds = stopwatch.Lap();

  SolveGroups(state, workers);

  merged_results_.broken_joints.clear();
  hit_chains_.Report(merged_results_.contacts);
  found_.Gather(&SolverResults::contacts, merged_results_.contacts);
  found_.Merge(&SolverResults::broken_joints, merged_results_.broken_joints);
  ShareOutTime(stopwatch.Lap(), profile);
  return merged_results_;
}

}  // namespace physd::internal
