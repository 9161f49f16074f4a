// Newton's method for a Problem.
//
// Each iteration takes every row to be either active, and so linear, or at a
// bound, and solves that linear system exactly. If no row then contradicts what
// it was taken to be, the answer is found, and for a system at rest or a chain
// that is the first iteration. Otherwise rows change sides. A few whole steps
// (the primal-dual active set method) nearly always settle them, but can cycle,
// so later steps go only as far as the convex function falls.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_NEWTON_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_NEWTON_H_

#include <span>
#include <utility>
#include <vector>

#include "core/dynamics/direct/block_matrix.h"
#include "core/dynamics/direct/problem.h"

namespace physd::internal {

class Newton {
 public:
  // Call it when masses, Jacobians or stiffnesses have changed.
  void ForgetFactors() { factored_ = false; }

  // `motion` holds an extra impulse on each node, and a zero after those. It
  // gets the changes of velocity. The rows get their impulses.
  void Solve(Problem& problem, std::span<Vec6> motion);

  // Since the last call.
  int TakeFactorizations() { return std::exchange(factorizations_, 0); }

 private:
  void SetSlope(Row& row, double slope);
  void Slide(Friction& friction);
  void Stick(Friction& friction);
  void Guess();
  void Factor();
  void AddToMatrix(const Link& link, const Row& row, double weight);
  void AddFrictionToMatrix(const Link& link, const Friction& friction);
  void FindStep();
  bool IsSettled(const Row& row) const;
  bool IsSettled(const Friction& friction, double limit) const;
  bool IsSettled(bool with_limits) const;
  double SlopeAlongStep(double share, double& curvature) const;
  double SearchLine() const;
  void TakeStep(double share, std::span<Vec6> motion);
  void UpdateLimits();
  void SwitchSides();
  void Linearize();

  Problem* problem_ = nullptr;
  BlockMatrix matrix_;
  bool factored_ = false;
  int factorizations_ = 0;
  // By node: the unbalanced impulse, and then the step that balances it.
  std::vector<Vec6> step_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_NEWTON_H_
