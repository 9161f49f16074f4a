#include "core/dynamics/direct/newton.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace physd::internal {

namespace {

constexpr int kWholeSteps = 4;
constexpr int kMostIterations = 16;
constexpr int kMostSearchSteps = 16;
// Sliding friction is right once it is within this share of its limit.
constexpr double kFrictionTolerance = 0.02;

// The size of the rows' `value`s as one vector.
template <typename Value>
double NormOf(std::span<const Row> rows, Value value) {
  double sum = 0;
  for (const Row& row : rows) sum += value(row) * value(row);
  return std::sqrt(sum);
}

template <typename Value>
double LoadOf(std::span<const Row> rows, Value value) {
  double sum = 0;
  for (const Row& row : rows) sum += value(row);
  return std::max(sum, 0.0);
}

}  // namespace

inline void Newton::SetSlope(Row& row, double slope) {
  factored_ &= row.slope == slope;
  row.slope = slope;
}

// The impulse is limit * t / |t| for the trial t. It changes only across its
// direction, with the slope limit / |t|.
void Newton::Slide(Friction& friction) {
  const std::span<Row> rows = problem_->RowsOf(friction);
  const double size = NormOf(rows, [](const Row& row) { return row.trial; });
  const double inverse = size > 0 ? 1 / size : 0;
  const double slope =
      rows.size() > 1 ? std::min(friction.limit * inverse, 1.0) : 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    friction.direction[i] = rows[i].trial * inverse;
    rows[i].model = friction.limit * friction.direction[i];
    SetSlope(rows[i], slope);
  }
  friction.slides = true;
  factored_ &= slope == 0;
}

void Newton::Stick(Friction& friction) {
  factored_ &= !friction.slides;
  friction.slides = false;
  for (Row& row : problem_->RowsOf(friction)) {
    row.model = row.trial;
    SetSlope(row, 1);
  }
}

// A row that is about to be needed starts active, so that a load reaches the
// foot of a new stack in one iteration.
void Newton::Guess() {
  const double tolerance = problem_->tolerance;
  for (const Link& link : problem_->links) {
    const std::span<Row> rows = problem_->BoundedRowsOf(link);
    for (Row& row : rows) {
      const double slack = tolerance * row.stiffness;
      const bool low = row.guess <= row.low && row.trial < row.low - slack;
      const bool high = row.guess >= row.high && row.trial > row.high + slack;
      row.model = low ? row.low : high ? row.high : row.trial;
      SetSlope(row, low || high ? 0 : 1);
    }
    if (link.friction_count == 0) continue;
    const auto guess = [](const Row& row) { return row.guess; };
    const double load = LoadOf(rows, guess);
    for (Friction& friction : problem_->FrictionsOf(link)) {
      friction.limit = friction.coefficient * load;
      NormOf(problem_->RowsOf(friction), guess) <
              (1 - 2 * kFrictionTolerance) * friction.limit
          ? Stick(friction)
          : Slide(friction);
    }
  }
}

inline void Newton::AddToMatrix(const Link& link, const Row& row,
                                double weight) {
  const uint32_t fixed = problem_->masses.size();
  if (link.node_a != fixed)
    AddOuter(row.a, row.a, weight, matrix_.diagonal(link.node_a));
  if (link.node_b != fixed)
    AddOuter(row.b, row.b, weight, matrix_.diagonal(link.node_b));
  if (link.node_a == fixed || link.node_b == fixed) return;
  const bool in_order = link.node_a < link.node_b;
  AddOuter(in_order ? row.a : row.b, in_order ? row.b : row.a, weight,
           matrix_.block(link.block));
}

// Its rows have been added whole, so this takes out the sliding direction.
void Newton::AddFrictionToMatrix(const Link& link, const Friction& friction) {
  const std::span<Row> rows = problem_->RowsOf(friction);
  if (!friction.slides || rows[0].slope == 0) return;
  Row along;
  for (size_t i = 0; i < rows.size(); ++i) {
    along.a.AddScaled(rows[i].a, friction.direction[i]);
    along.b.AddScaled(rows[i].b, friction.direction[i]);
  }
  AddToMatrix(link, along, -rows[0].slope * rows[0].stiffness);
}

// The Hessian is M + J^T diag(slope * stiffness) J.
void Newton::Factor() {
  matrix_.Reset(*problem_->pattern, problem_->masses);
  for (const Link& link : problem_->links) {
    for (const Row& row : problem_->RowsOf(link)) {
      const double weight = row.slope * row.stiffness;
      if (weight > 0) AddToMatrix(link, row, weight);
    }
    for (const Friction& friction : problem_->FrictionsOf(link))
      AddFrictionToMatrix(link, friction);
  }
  matrix_.Factor();
  factored_ = true;
  ++factorizations_;
}

// Afterwards each row's `model` is its impulse at the end of the step.
void Newton::FindStep() {
  if (!factored_) Factor();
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
  matrix_.Solve(step_);
  step_.back() = {};
  for (const Link& link : problem_->links) {
    const Vec6 of_a = step_[link.node_a];
    const Vec6 of_b = step_[link.node_b];
    for (Row& row : problem_->RowsOf(link)) {
      row.change = -row.stiffness * row.Speed(of_a, of_b);
      row.model += row.slope * row.change;
    }
    for (const Friction& friction : problem_->FrictionsOf(link)) {
      if (!friction.slides) continue;
      const std::span<Row> rows = problem_->RowsOf(friction);
      double along = 0;
      for (size_t i = 0; i < rows.size(); ++i)
        along += friction.direction[i] * rows[i].change;
      for (size_t i = 0; i < rows.size(); ++i)
        rows[i].model -= rows[i].slope * along * friction.direction[i];
    }
  }
}

// An active row may pass its bound by an impulse that changes little, and one
// at a bound may be violated by a small speed.
inline bool Newton::IsSettled(const Row& row) const {
  const double right = std::clamp(row.trial + row.change, row.low, row.high);
  return std::abs(right - row.model) <=
         problem_->tolerance * (row.slope > 0 ? row.mass : row.stiffness);
}

bool Newton::IsSettled(const Friction& friction, double limit) const {
  const std::span<const Row> rows = problem_->RowsOf(friction);
  const auto trial = [](const Row& row) { return row.trial + row.change; };
  const double size = NormOf(rows, trial);
  const double share = size > limit ? limit / size : 1;
  const double error = NormOf(
      rows, [&](const Row& row) { return share * trial(row) - row.model; });
  if (error <= kFrictionTolerance * limit + problem_->tolerance * rows[0].mass)
    return true;
  // It has all but stopped, and does not use more than it may.
  return size <= limit + problem_->tolerance * rows[0].stiffness &&
         NormOf(rows, [](const Row& row) { return row.model; }) <=
             (1 + kFrictionTolerance) * limit;
}

bool Newton::IsSettled(bool with_limits) const {
  for (const Link& link : problem_->links) {
    const std::span<const Row> rows = problem_->BoundedRowsOf(link);
    for (const Row& row : rows) {
      if (!IsSettled(row)) return false;
    }
    for (const Friction& friction : problem_->FrictionsOf(link)) {
      const double limit =
          with_limits
              ? friction.coefficient *
                    LoadOf(rows, [](const Row& row) { return row.model; })
              : friction.limit;
      if (!IsSettled(friction, limit)) return false;
    }
  }
  return true;
}

// The derivative of the convex function at a share of the step. Velocities are
// always M^-1 J^T times the rows' impulses, so it needs no masses: it is the
// work that the rows' errors do along the step.
double Newton::SlopeAlongStep(double share, double& curvature) const {
  double slope = 0;
  curvature = 0;
  const auto trial = [&](const Row& row) {
    return row.trial + share * row.change;
  };
  const auto add = [&](const Row& row, double right, bool active) {
    if (row.change == 0) return;
    const double speed = -row.change / row.stiffness;
    const double growth = row.model - row.impulse;
    slope += speed * (row.impulse + share * growth - right);
    curvature += speed * (growth - (active ? row.change : 0));
  };
  for (const Link& link : problem_->links) {
    for (const Row& row : problem_->BoundedRowsOf(link)) {
      const double right = std::clamp(trial(row), row.low, row.high);
      add(row, right, right == trial(row));
    }
  }
  for (const Friction& friction : problem_->frictions) {
    const std::span<const Row> rows = problem_->RowsOf(friction);
    const double size = NormOf(rows, trial);
    const bool sticks = size <= friction.limit;
    for (const Row& row : rows)
      add(row, trial(row) * (sticks ? 1 : friction.limit / size), sticks);
  }
  return slope;
}

// Newton's method in one dimension, with bisection as its safeguard.
double Newton::SearchLine() const {
  double curvature = 0;
  const double enough = 0.01 * std::abs(SlopeAlongStep(0, curvature));
  double below = 0;
  double above = 1;
  double share = 1;
  for (int step = 0; step < kMostSearchSteps; ++step) {
    const double slope = SlopeAlongStep(share, curvature);
    if (std::abs(slope) <= enough || (share == 1 && slope < 0)) return share;
    (slope < 0 ? below : above) = share;
    share -= slope / curvature;
    if (!(share > below && share < above)) share = (below + above) / 2;
  }
  return below > 0 ? below : above;
}

void Newton::TakeStep(double share, std::span<Vec6> motion) {
  for (size_t node = 0; node < step_.size(); ++node)
    motion[node].AddScaled(std::exchange(step_[node], {}), share);
  for (Row& row : problem_->rows) {
    row.trial += share * row.change;
    row.impulse += share * (row.model - row.impulse);
  }
}

void Newton::UpdateLimits() {
  for (const Link& link : problem_->links) {
    for (Friction& friction : problem_->FrictionsOf(link)) {
      friction.limit = friction.coefficient *
                       LoadOf(problem_->BoundedRowsOf(link),
                              [](const Row& row) { return row.impulse; });
    }
  }
}

// After a whole step. A row that has jumped from one bound to the other, or
// friction that has reversed, has passed through being active, and becomes so.
void Newton::SwitchSides() {
  for (const Link& link : problem_->links) {
    for (Row& row : problem_->BoundedRowsOf(link)) {
      const double right = std::clamp(row.trial, row.low, row.high);
      const bool active =
          row.slope > 0 ? right == row.trial : right != row.model;
      row.model = active ? row.trial : right;
      SetSlope(row, active ? 1 : 0);
    }
  }
  for (Friction& friction : problem_->frictions) {
    const std::span<const Row> rows = problem_->RowsOf(friction);
    double along = 0;
    for (size_t i = 0; i < rows.size(); ++i)
      along += friction.direction[i] * rows[i].trial;
    const double size =
        friction.slides
            ? along
            : NormOf(rows, [](const Row& row) { return row.trial; });
    size < friction.limit&& friction.limit > 0 ? Stick(friction)
                                               : Slide(friction);
  }
}

// Makes the models the tangents at the current velocities.
void Newton::Linearize() {
  for (const Link& link : problem_->links) {
    for (Row& row : problem_->BoundedRowsOf(link)) {
      row.model = std::clamp(row.trial, row.low, row.high);
      SetSlope(row, row.model == row.trial ? 1 : 0);
    }
  }
  for (Friction& friction : problem_->frictions) {
    NormOf(problem_->RowsOf(friction),
           [](const Row& row) { return row.trial; }) < friction.limit
        ? Stick(friction)
        : Slide(friction);
  }
}

void Newton::Solve(Problem& problem, std::span<Vec6> motion) {
  problem_ = &problem;
  step_.assign(motion.begin(), motion.end());
  std::ranges::fill(motion, Vec6());
  Guess();
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    FindStep();
    // Limits that followed the loads would move the function's minimum.
    const bool whole = iteration < kWholeSteps;
    const bool settled = IsSettled(whole);
    TakeStep(whole || settled ? 1 : SearchLine(), motion);
    if (settled) return;
    if (whole) UpdateLimits();
    iteration + 1 < kWholeSteps ? SwitchSides() : Linearize();
  }
}

}  // namespace physd::internal
