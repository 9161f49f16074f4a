#ifndef PHYSD_CORE_DYNAMICS_GROUP_SOLVER_H_
#define PHYSD_CORE_DYNAMICS_GROUP_SOLVER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/dynamics/direct/direct_solver.h"
#include "core/dynamics/groups.h"
#include "core/dynamics/hit_chains.h"
#include "core/dynamics/iterative_solver.h"
#include "core/dynamics/solver_bodies.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/worker_group.h"

namespace physd::internal {

// Takes one group through a step. substeps.h calls the phases in between.
class alignas(64) GroupSolver {
 public:
  // What the profile is told.
  struct Tally {
    double prepare_seconds = 0;
    double solve_seconds = 0;
    double finish_seconds = 0;
    // A part of `solve_seconds`.
    double direct_seconds = 0;
    int factorizations = 0;
  };

  // The group and the workers must last until End.
  void Begin(State& state, const Group& group,
             std::span<const HeadStart> head_starts, ResultSink results,
             WorkerGroup& workers);
  void End();
  PagedLines& blocks() { return iterative_solver_.blocks(); }

  // The phases of a configured substep. If the group has more substeps, Move
  // does all that lies between the first one's iterations and the last one's
  // relaxation.
  void Accelerate(bool first);
  void Iterate(int iteration);
  void Move(int iterations);
  void Relax(bool last);
  // After the last substep.
  void Bounce();

  // By place in the group.
  SolverBodies& bodies() { return bodies_; }
  // Whether the body of this slot is the group's own, or one that all share.
  bool Holds(uint32_t slot) const;
  uint32_t PlaceOf(uint32_t slot) const { return context_.PlaceOf(slot); }
  Tally& tally() { return tally_; }

 private:
  const Body& BodyAt(size_t place) const;
  Vec3 TorqueOf(const Body& body) const;
  void PrepareRange(size_t begin, size_t end,
                    std::vector<uint32_t>& gyroscopic);
  void PrepareBodies();
  void PrepareNeedles();
  void PrepareSystems();
  template <typename Work>
  void ForEachSystem(Work work);
  void IntegratePositions();

  // These hold during a step.
  SolverContext context_;
  SolverContext direct_context_;
  const Group* group_ = nullptr;
  WorkerGroup* workers_ = nullptr;
  const BodyKernels* body_kernels_ = nullptr;
  ResultSink results_;
  size_t body_count_ = 0;

  SolverBodies bodies_;
  // Places.
  std::vector<uint32_t> gyroscopic_;
  PerWorker<std::vector<uint32_t>> found_gyroscopic_;
  IterativeSolver iterative_solver_;
  // Those past the group's systems are kept for their storage.
  std::vector<DirectSolver> direct_solvers_;
  Tally tally_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_GROUP_SOLVER_H_
