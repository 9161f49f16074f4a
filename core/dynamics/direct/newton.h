// Newton's method for a Problem. It tries the active set of the last solve, which
// for a chain or a stack at rest is the answer. If a few corrections of that do not
// find it, an interior-point method does.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_NEWTON_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_NEWTON_H_

#include <span>

#include "core/dynamics/direct/interior_point.h"
#include "core/dynamics/direct/linear_step.h"
#include "core/dynamics/direct/problem.h"

namespace physd::internal {

class Newton {
 public:
  // Call it when masses, Jacobians or stiffnesses have changed.
  void ForgetFactors() { step_.ForgetFactors(); }

  // `motion` holds an extra impulse on each node, and a zero after those. It gets
  // the changes of velocity. The rows get their impulses, and their next guesses.
  void Solve(Problem& problem, std::span<Vec6> motion);

  // Since the last call.
  int TakeFactorizations() { return step_.TakeFactorizations(); }

 private:
  bool TryActiveSets(Problem& problem, double tolerance);
  bool FollowInteriorPoints(Problem& problem, double speed, double tolerance, bool with_friction);

  LinearStep step_;
  InteriorPoint interior_point_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_NEWTON_H_
