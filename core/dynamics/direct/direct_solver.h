// Takes one direct system through a step, in time with the iterative solver.
// Its impulses are found anew in each pass from the velocities as they are, so
// the constraints and hooks that act on its bodies from outside need nothing
// special.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_SOLVER_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_SOLVER_H_

#include <vector>

#include "core/dynamics/direct/direct_blocks.h"
#include "core/dynamics/direct/direct_bodies.h"
#include "core/dynamics/direct/direct_rows.h"
#include "core/dynamics/direct/newton.h"

namespace physd::internal {

class DirectSolver {
 public:
  // The arguments must last until Finish.
  void Prepare(const SolverContext& context, const DirectSystem& system);
  // Before the bodies move. `again` is for a substep's later iterations.
  void Solve(bool again);
  void Relax(bool last);
  void Bounce();
  void Finish(SolverResults& results) { blocks_.Finish(results); }

  // In this step.
  int factorizations() const { return newton_.factorizations(); }

 private:
  void UpdateMasses();
  void Run(DirectPass pass);
  void RunUntilStable(DirectPass pass);
  void Correct();
  void Apply();

  DirectBlocks blocks_;
  DirectBodies bodies_;
  DirectRows rows_;
  Problem problem_;
  Newton newton_;
  // By node, and one more.
  std::vector<Vec6> motion_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_SOLVER_H_
