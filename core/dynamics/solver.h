// TGS Soft: substeps of a soft solve, a move, and a relaxation, all on the
// contacts that were found at the start of the step. Where that would not be
// rigid, there are more substeps or a direct solve: see effort/effort_plan.h.
#ifndef PHYSD_CORE_DYNAMICS_SOLVER_H_
#define PHYSD_CORE_DYNAMICS_SOLVER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/arena.h"
#include "core/dynamics/group_solver.h"
#include "core/dynamics/groups.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/worker_group.h"
#include "core/state/state.h"
#include "physd/world.h"

namespace physd::internal {

class Solver {
 public:
  // Lends the memory of its blocks to what a step needs before them: the bins,
  // the strains and the islands. Run closes the arena.
  Arena& OpenArena() {
    arena_.Open(solvers_[0].blocks());
    return arena_;
  }

  // Empties `bins`, and stores the impulses. The result lasts until the next
  // call. It sets the profile's counts of constraints, and the times to
  // prepare, solve and write back.
  const SolverResults& Run(State& state, JointList& joints,
                           PerWorker<ManifoldBins>& bins,
                           std::span<ScalarConstraint* const> scalars,
                           WorkerGroup& workers, StepProfile& profile);

  const SolvedBodies& bodies() const { return solved_; }
  // Leaves a body of the last Run at rest where it began.
  void UndoMotion(uint32_t slot);
  // Where the last Run put extra effort.
  std::span<const Group> groups() const { return groups_.all(); }
  std::span<const DirectSystem> direct_systems() const {
    return plan_.systems();
  }
  // Frees blocks of about so many bytes, which the next step makes anew.
  void FreeBlocks(size_t bytes) { solvers_[0].blocks().FreePages(bytes); }

 private:
  void SolveGroups(State& state, WorkerGroup& workers);
  // Side by side, with one solver for each group.
  void Solve(State& state, std::span<const Group> groups,
             std::span<GroupSolver> solvers, int first_worker,
             WorkerGroup& workers);
  void CopyOut(const SolverBodies& bodies, const Group& group, bool with_shared,
               WorkerGroup& workers);
  void CountEffort(const State& state, StepProfile& profile) const;
  void ShareOutTime(double seconds, StepProfile& profile);

  Arena arena_;
  std::vector<uint32_t> hits_;
  HitChains hit_chains_;
  ConstraintGraph graph_;
  EffortPlan plan_;
  Groups groups_;
  // One for each of the team's groups, and then for each worker.
  std::vector<GroupSolver> solvers_ = std::vector<GroupSolver>(1);
  // By slot, unless one group's own arrays serve.
  std::vector<Velocity> velocities_;
  std::vector<Delta> deltas_;
  SolvedBodies solved_;
  PerWorker<SolverResults> found_;
  SolverResults merged_results_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_SOLVER_H_
