// One step of Newton's method for a Problem: the velocities at which the rows'
// linear models balance. It solves (M + J^T diag(slope * stiffness) J) dv = the
// unbalanced impulse. That matrix has a block for each pair of bodies that
// share a constraint, however many rows they share.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_LINEAR_STEP_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_LINEAR_STEP_H_

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "core/dynamics/direct/block_matrix.h"
#include "core/dynamics/direct/problem.h"

namespace physd::internal {

class LinearStep {
 public:
  // Call it when masses, Jacobians or stiffnesses have changed.
  void ForgetFactors() { factored_ = false; }

  // Starts a solve, in which rows with no bound get their exact models.
  // `motion` holds an extra impulse on each node, and a zero after those. From
  // now on it holds the changes of velocity.
  void Begin(Problem& problem, std::span<Vec6> motion);

  // Goes back to the start of the solve. Steps that have gone astray leave
  // numbers so large that their rounding would swamp the answer.
  void Restart();

  // The row's impulse is to be offset + slope * trial.
  void SetModel(Row& row, double offset, double slope) {
    factored_ &= row.slope == slope;
    row.slope = slope;
    row.model = offset + slope * row.trial;
  }
  // The same for a ball along a unit direction, or a zero one. Across that it
  // has no offset, and a slope of its own.
  void SetModel(Ball& ball, const DVec3& direction, double offset, double slope,
                double slope_across);

  // Updates the motion, and the rows' trials and impulses.
  void Take();

  // Since the last reset.
  int factorizations() const { return factorizations_; }
  void ResetCount() { factorizations_ = 0; }

 private:
  template <size_t kCount>
  void AddToMatrix(const Link& link, const std::array<const Row*, kCount>& rows,
                   const std::array<double, kCount>& weights);
  void AddToMatrix(const Link& link);
  void Factor();
  void AddUnbalancedImpulses();
  void UpdateRows();

  Problem* problem_ = nullptr;
  std::span<Vec6> motion_;
  BlockMatrix matrix_;
  bool factored_ = false;
  int factorizations_ = 0;
  // By node: the unbalanced impulse, and then the step that balances it.
  std::vector<Vec6> step_;
  // As the solve began: the extra impulses, and each row's trial and impulse.
  std::vector<Vec6> first_step_;
  std::vector<std::pair<double, double>> first_rows_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_LINEAR_STEP_H_
