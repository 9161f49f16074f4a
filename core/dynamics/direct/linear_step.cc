#include "core/dynamics/direct/linear_step.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace physd::internal {

void LinearStep::Begin(Problem& problem, std::span<Vec6> motion) {
  problem_ = &problem;
  motion_ = motion;
  step_.assign(motion.begin(), motion.end());
  std::ranges::fill(motion, Vec6());
  for (Row& row : problem.rows) row.model = row.trial;
  if (problem.pushers.empty() && problem.balls.empty()) return;
  first_step_ = step_;
  first_rows_.clear();
  for (const Row& row : problem.rows)
    first_rows_.emplace_back(row.trial, row.impulse);
}

void LinearStep::Restart() {
  if (problem_->pushers.empty() && problem_->balls.empty()) return;
  step_ = first_step_;
  std::ranges::fill(motion_, Vec6());
  for (size_t i = 0; i < first_rows_.size(); ++i) {
    Row& row = problem_->rows[i];
    std::tie(row.trial, row.impulse) = first_rows_[i];
    row.model = row.trial;
  }
}

void LinearStep::SetModel(Ball& ball, const DVec3& direction, double offset,
                          double slope, double slope_across) {
  const std::span<Row> rows = problem_->RowsOf(ball);
  if (rows.size() == 1 && direction.x != 0) slope_across = slope;
  const double along = offset + (slope - slope_across) *
                                    dot(direction, VectorOf(rows, &Row::trial));
  for (size_t i = 0; i < rows.size(); ++i)
    SetModel(rows[i], direction[i] * along, slope_across);
  factored_ &= ball.saturation == 0;
  ball.saturation = slope_across > 0 ? 1 - slope / slope_across : 0;
  ball.direction = direction;
  factored_ &= ball.saturation == 0;
}

template <size_t kCount>
void LinearStep::AddToMatrix(const Link& link,
                             const std::array<const Row*, kCount>& rows,
                             const std::array<double, kCount>& weights) {
  const auto of_a = [&](size_t k) -> const Vec6& { return rows[k]->a; };
  const auto of_b = [&](size_t k) -> const Vec6& { return rows[k]->b; };
  const uint32_t fixed = problem_->masses.size();
  if (link.node_a != fixed)
    AddOuters<true>(of_a, weights, of_a, matrix_.diagonal(link.node_a));
  if (link.node_b != fixed)
    AddOuters<true>(of_b, weights, of_b, matrix_.diagonal(link.node_b));
  if (link.node_a == fixed || link.node_b == fixed) return;
  link.node_a < link.node_b
      ? AddOuters<false>(of_a, weights, of_b, matrix_.block(link.block))
      : AddOuters<false>(of_b, weights, of_a, matrix_.block(link.block));
}

// Three rows at a time share the loads and stores of the blocks.
void LinearStep::AddToMatrix(const Link& link) {
  std::array<const Row*, 3> rows = {};
  std::array<double, 3> weights = {};
  size_t count = 0;
  for (const Row& row : problem_->RowsOf(link)) {
    rows[count] = &row;
    weights[count] = row.slope * row.stiffness;
    if (!(weights[count] > 0) || ++count < rows.size()) continue;
    AddToMatrix(link, rows, weights);
    count = 0;
  }
  for (size_t k = 0; k < count; ++k)
    AddToMatrix<1>(link, {rows[k]}, {weights[k]});
}

void LinearStep::Factor() {
  matrix_.Reset(*problem_->pattern, problem_->masses);
  for (const Link& link : problem_->links) AddToMatrix(link);
  for (const Ball& ball : problem_->balls) {
    if (ball.saturation == 0) continue;
    const std::span<const Row> rows = problem_->RowsOf(ball);
    Row along;
    for (size_t i = 0; i < rows.size(); ++i) {
      along.a.AddScaled(rows[i].a, ball.direction[i]);
      along.b.AddScaled(rows[i].b, ball.direction[i]);
    }
    AddToMatrix<1>(problem_->links[ball.link], {&along},
                   {-ball.saturation * rows[0].slope * rows[0].stiffness});
  }
  matrix_.Factor();
  factored_ = true;
  ++factorizations_;
}

void LinearStep::AddUnbalancedImpulses() {
  for (const Link& link : problem_->links) {
    Vec6 on_a = step_[link.node_a];
    Vec6 on_b = step_[link.node_b];
    for (const Row& row : problem_->RowsOf(link)) {
      on_a.AddScaled(row.a, row.model - row.impulse);
      on_b.AddScaled(row.b, row.model - row.impulse);
    }
    step_[link.node_a] = on_a;
    step_[link.node_b] = on_b;
  }
}

// Each model is left as it is at the new velocities.
void LinearStep::UpdateRows() {
  for (const Link& link : problem_->links) {
    const Vec6 of_a = step_[link.node_a];
    const Vec6 of_b = step_[link.node_b];
    for (Row& row : problem_->RowsOf(link)) {
      const double change = -row.stiffness * row.Speed(of_a, of_b);
      row.trial += change;
      row.impulse = row.model + row.slope * change;
    }
  }
  for (const Ball& ball : problem_->balls) {
    if (ball.saturation == 0) continue;
    const std::span<Row> rows = problem_->RowsOf(ball);
    const double missing =
        ball.saturation * dot(ball.direction, VectorOf(rows, &Row::impulse) -
                                                  VectorOf(rows, &Row::model));
    for (size_t i = 0; i < rows.size(); ++i)
      rows[i].impulse -= missing * ball.direction[i];
  }
  for (Row& row : problem_->rows) row.model = row.impulse;
}

void LinearStep::Take() {
  if (!factored_) Factor();
  AddUnbalancedImpulses();
  matrix_.Solve(step_);
  step_.back() = {};
  UpdateRows();
  for (size_t node = 0; node < step_.size(); ++node)
    motion_[node].AddScaled(std::exchange(step_[node], {}), 1);
}

}  // namespace physd::internal
