// TGS Soft: substeps of a soft solve, a move, and a relaxation, all on the
// contacts that were found at the start of the step.
#ifndef PHYSD_CORE_SOLVER_SOLVER_H_
#define PHYSD_CORE_SOLVER_SOLVER_H_

#include <memory>
#include <vector>

#include "core/parallel/per_worker.h"
#include "core/parallel/team.h"
#include "core/solver/kernels.h"
#include "core/solver/manifold_bins.h"
#include "core/solver/schedule.h"
#include "core/solver/solver_bodies.h"
#include "core/state/state.h"

namespace physd::internal {

class Solver {
 public:
  // Empties `bins`.
  void Prepare(State& state, PerWorker<ManifoldBins>& bins, Team& team);
  void Solve(Team& team);
  // Stores the impulses. The result lasts until the next call.
  const Findings& Finish(Team& team);

  const SolverBodies& bodies() const { return bodies_; }
  const Schedule& schedule() const { return schedule_; }

 private:
  // Its contents do not outlast a step, so growing copies nothing. Spare room
  // is never touched.
  class BlockStorage {
   public:
    CacheLine* data() { return lines_.get(); }
    void MakeRoom(size_t count) {
      if (count <= count_) return;
      count_ = count + count / 2;
      lines_.reset();
      lines_ = std::make_unique_for_overwrite<CacheLine[]>(count_);
    }

   private:
    std::unique_ptr<CacheLine[]> lines_;
    size_t count_ = 0;
  };

  struct Worker : Findings {
    std::vector<uint32_t> gyroscopic;
  };

  void PrepareBodies(Team& team);
  void RunSubstep(int index, Team& team);
  void IntegrateVelocities(Team& team);
  void IntegratePositions(Team& team);
  // The tasks from `begin` to `end`, of `count` equal ones.
  struct Share {
    size_t begin, end, count;
  };

  void RunShare(Pass pass, const Schedule::Stage& stage, const Share& share,
                int worker);
  // For the passes that write no velocities.
  void RunAtOnce(Pass pass, Team& team);
  void RunColors(Pass pass, Team& team);

  SolverContext context_;
  const ContactKernels* contact_kernels_ = nullptr;
  const JointKernels* joint_kernels_ = nullptr;
  SolverBodies bodies_;
  Schedule schedule_;
  BlockStorage contact_blocks_;
  BlockStorage joint_blocks_;
  std::vector<uint32_t> gyroscopic_;
  PerWorker<Worker> workers_;
  Findings findings_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_SOLVER_SOLVER_H_
