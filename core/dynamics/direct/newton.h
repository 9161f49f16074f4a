// Newton's method for a Problem. It tries the active set of the last solve,
// which for a chain or a stack at rest is the answer. If a few corrections of
// that do not find it, an interior-point method does.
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

  // `motion` holds an extra impulse on each node, and a zero after those. It
  // gets the changes of velocity. The rows get their impulses, and their next
  // guesses.
  void Solve(Problem& problem, std::span<Vec6> motion);

  // Starts a step. Once it has made this many factorisations, each further
  // solve takes one more: joints still hold then, but contacts are rough.
  void SetBudget(int factorizations) {
    budget_ = factorizations;
    step_.ResetCount();
  }
  int factorizations() const { return step_.factorizations(); }
  bool IsSpent() const { return factorizations() >= budget_; }

 private:
  bool TryActiveSets(Problem& problem, double tolerance);
  bool FollowInteriorPoints(Problem& problem, double speed, double tolerance,
                            bool with_friction);

  int budget_ = 0;
  LinearStep step_;
  InteriorPoint interior_point_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_NEWTON_H_
