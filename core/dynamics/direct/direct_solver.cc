#include "core/dynamics/direct/direct_solver.h"

#include <algorithm>

namespace physd::internal {

void DirectSolver::UpdateMasses() {
  bodies_.WriteMasses(problem_.masses);
  rows_.UpdateSway();
  newton_.ForgetFactors();
}

void DirectSolver::Prepare(const SolverContext& context,
                           const DirectSystem& system) {
  // Each extra substep needs about three.
  newton_.SetBudget(system.most_factorizations +
                    3 * context.state->settings.substeps *
                        (static_cast<int>(context.split) - 1));
  blocks_.Prepare(context, system);
  bodies_.Prepare(context, system);
  rows_.Build(context, system, blocks_, bodies_, problem_);
  rows_.WritePulls(bodies_);
  UpdateMasses();
  motion_.assign(system.bodies.size() + 1, {});
}

void DirectSolver::Run(DirectPass pass) {
  if (!rows_.Aim(pass)) newton_.ForgetFactors();
  newton_.Solve(problem_, motion_);
}

// A solve that would make a body overflow is dropped.
void DirectSolver::Apply() {
  if (!bodies_.Apply(motion_)) {
    for (Row& row : problem_.rows) row.impulse = row.guess = 0;
  }
  std::ranges::fill(motion_, Vec6());
}

// When a chain snaps taut, its tension is far above the one that the masses
// were made for. Then the solve is repeated with the tension that it found.
void DirectSolver::RunUntilStable(DirectPass pass) {
  constexpr int kMostAttempts = 8;
  for (int attempt = 1;; ++attempt) {
    rows_.ClearImpulses();
    if (pass == DirectPass::kMove)
      bodies_.WriteDamping(kKeptMomentumShare, motion_);
    Run(pass);
    rows_.WritePulls(bodies_);
    if (attempt == kMostAttempts || newton_.IsSpent() ||
        !bodies_.HaveOutgrownMasses(motion_))
      return;
    UpdateMasses();
    std::ranges::fill(motion_, Vec6());
    if (pass == DirectPass::kMove) rows_.DropCurvature();
  }
}

void DirectSolver::Solve(bool again) {
  if (again) {
    Run(DirectPass::kMove);
  } else {
    RunUntilStable(DirectPass::kMove);
    bodies_.NoteDamped();
  }
  Apply();
}

// A step of Newton's method on the positions alone.
void DirectSolver::Correct() {
  rows_.BeginCorrection();
  rows_.WritePulls(bodies_);
  UpdateMasses();
  RunUntilStable(DirectPass::kCorrect);
  bodies_.Displace(motion_);
  std::ranges::fill(motion_, Vec6());
  rows_.EndCorrection();
  rows_.WritePulls(bodies_);
}

// The factors made here serve the next substep's move too, if no row changes
// sides.
void DirectSolver::Relax(bool last) {
  const RowStage stage = last ? RowStage::kLastMoved : RowStage::kMoved;
  if (blocks_.WriteRows(stage)) {
    rows_.LoadJoints();
    Correct();
    blocks_.WriteRows(stage);
  }
  rows_.LoadJoints();
  UpdateMasses();
  bodies_.WriteDamping(1, motion_);
  bodies_.NoteDamped();
  Run(DirectPass::kRelax);
  Apply();
  rows_.StoreImpulses();
  blocks_.ReadRows(RowStage::kMoved);
  rows_.NoteLoads();
  if (!last) return;
  rows_.StoreLoads();
  blocks_.ReadRows(RowStage::kLoads);
}

void DirectSolver::Bounce() {
  if (!blocks_.WriteRows(RowStage::kBounce)) return;
  rows_.ClearImpulses();
  Run(DirectPass::kBounce);
  Apply();
  rows_.StoreImpulses();
  blocks_.ReadRows(RowStage::kBounce);
}

}  // namespace physd::internal
