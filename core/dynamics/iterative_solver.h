// Runs the kernels' passes over a group's joints and manifolds, colour by
// colour.
#ifndef PHYSD_CORE_DYNAMICS_ITERATIVE_SOLVER_H_
#define PHYSD_CORE_DYNAMICS_ITERATIVE_SOLVER_H_

#include <cstddef>
#include <span>

#include "core/base/paged_lines.h"
#include "core/dynamics/hubs.h"
#include "core/dynamics/kernels.h"
#include "core/dynamics/schedule.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/worker_group.h"

namespace physd::internal {

// Where each worker of a group puts what it finds. A worker that solves a group
// alone is number 0 in it, and `first` in the step.
struct ResultSink {
  SolverResults& Of(int worker) const { return (*all)[first + worker]; }

  PerWorker<SolverResults>* all = nullptr;
  int first = 0;
};

class IterativeSolver {
 public:
  // Lays out, fills and warm starts the blocks. The arguments must last until
  // the step ends, and the solver's bodies need room for the copies of a hub
  // after `body_count`.
  void Prepare(const SolverContext& context, size_t body_count,
               std::span<ListedManifold> manifolds,
               std::span<const ListedJoint> joints, ResultSink results,
               WorkerGroup& workers);
  void RunColors(Pass pass, WorkerGroup& workers);
  // Their storage, which holds nothing from the end of a step to Prepare.
  PagedLines& blocks() { return blocks_; }

 private:
  // The tasks from `begin` to `end`, of `count` equal ones.
  struct Share {
    size_t begin, end, count;
  };

  void RunShare(Pass pass, const Schedule::Stage& stage, const Share& share,
                int worker);
  // Widens each block of a narrow stage in turn, runs it, and stores it again.
  void RunNarrow(Pass pass, std::span<const JointBatch> joints,
                 std::span<const ContactBatch> contacts,

                 SolverResults& results);

  // These hold during a step.
  const SolverContext* context_ = nullptr;
  ResultSink results_;
  const ContactKernels* contact_kernels_ = nullptr;
  const JointKernels* joint_kernels_ = nullptr;
  CacheLine* joint_blocks_ = nullptr;

  Hubs hubs_;
  Schedule schedule_;
  PagedLines blocks_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_ITERATIVE_SOLVER_H_
