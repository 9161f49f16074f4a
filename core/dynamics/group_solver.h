#ifndef PHYSD_CORE_DYNAMICS_GROUP_SOLVER_H_
#define PHYSD_CORE_DYNAMICS_GROUP_SOLVER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/dynamics/direct/direct_solver.h"
#include "core/dynamics/groups.h"
#include "core/dynamics/hit_chains.h"
#include "core/dynamics/hubs.h"
#include "core/dynamics/kernels.h"
#include "core/dynamics/schedule.h"
#include "core/dynamics/solver_bodies.h"
#include "core/dynamics/substep_access.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/worker_group.h"

namespace physd::internal {

// Takes one group through a step.
class GroupSolver {
 public:
  using ResultsOfWorker = absl::FunctionRef<SolverResults&(int worker)>;

  struct Times {
    double prepare = 0;
    double solve = 0;
    double finish = 0;
    // A part of `solve`.
    double direct = 0;
  };

  void Run(State& state, const Group& group,
           std::span<const HeadStart> head_starts, WorkerGroup& workers,
           ResultsOfWorker results);

  // By place in the group.
  const SolverBodies& bodies() const { return bodies_; }
  // The seconds since the last call.
  Times TakeTimes() { return std::exchange(times_, {}); }
  int TakeFactorizations() { return std::exchange(factorizations_, 0); }

 private:
  // The tasks from `begin` to `end`, of `count` equal ones.
  struct Share {
    size_t begin, end, count;
  };

  void Prepare(std::span<const HeadStart> head_starts, WorkerGroup& workers);
  void ApplyHeadStarts(std::span<const HeadStart> head_starts);
  void PrepareBodies(WorkerGroup& workers);
  void PrepareSystems(WorkerGroup& workers);
  void FinishSystems(WorkerGroup& workers);
  const Body& BodyAt(size_t place) const;
  void RunSubstep(int index, WorkerGroup& workers);
  // One of the pieces into which a configured substep is split.
  void RunPiece(SubstepAccess& access, int piece, WorkerGroup& workers);
  template <typename Work>
  void ForEachSystem(WorkerGroup& workers, Work work);
  void IntegrateVelocities(WorkerGroup& workers);
  void IntegratePositions(WorkerGroup& workers);
  void RunShare(Pass pass, const Schedule::Stage& stage, const Share& share,
                int worker);
  // Widens each block of a narrow stage in turn, runs it, and stores it again.
  void RunNarrow(Pass pass, std::span<const JointBatch> joints,
                 std::span<const ContactBatch> contacts,
                 CacheLine* contact_blocks, size_t contact_stride,
                 SolverResults& results);
  // For the passes that write no velocities.
  void RunAtOnce(Pass pass, WorkerGroup& workers);
  void RunColors(Pass pass, WorkerGroup& workers);

  // These hold during a run.
  SolverContext context_;
  SolverContext direct_context_;
  const Group* group_ = nullptr;
  const ResultsOfWorker* merged_results_ = nullptr;
  const ContactKernels* contact_kernels_ = nullptr;
  const JointKernels* joint_kernels_ = nullptr;
  size_t body_count_ = 0;
  CacheLine* contact_blocks_ = nullptr;
  CacheLine* joint_blocks_ = nullptr;

  SolverBodies bodies_;
  Hubs hubs_;
  Schedule schedule_;
  // Blocks do not outlast a step, so growing copies nothing. Spare room is
  // never touched.
  std::unique_ptr<CacheLine[]> lines_;
  size_t line_count_ = 0;
  // Places.
  std::vector<uint32_t> gyroscopic_;
  PerWorker<std::vector<uint32_t>> found_gyroscopic_;
  // Those past the group's systems are kept for their storage.
  std::vector<DirectSolver> direct_solvers_;
  Times times_;
  int factorizations_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_GROUP_SOLVER_H_
