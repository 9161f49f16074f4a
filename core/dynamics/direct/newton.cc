#include "core/dynamics/direct/newton.h"

#include <algorithm>
#include <cmath>

#include "core/dynamics/direct/active_set.h"

namespace physd::internal {

namespace {

// Among many contacts, active sets that do not converge at once tend to cycle.
// Among few, they mostly need only a few more rounds for the frictions to
// follow their loads.
constexpr size_t kMostFewPushers = 32;
struct Patience {
  int most_rounds;
  // After this many, the error must fall to `share` of the last in each round.
  int free_rounds;
  double share;
};
constexpr Patience kWithManyPushers = {6, 2, 0.5};
constexpr Patience kWithFewPushers = {12, 5, 1};
constexpr int kMostInteriorSteps = 24;
// Shares of the fastest approach in a problem: the error that is allowed, and
// the speed over which the interior-point method starts blurred.
constexpr double kErrorShare = 0.01;
constexpr double kBlurShare = 0.3;
// The error with which a result that has not converged is still taken.
constexpr double kUsableShare = 0.5;

// These are speeds: the lesser of how fast a row goes the wrong way, and the
// change of speed that the wrong part of its impulse makes.

double ErrorOfPushers(const Problem& problem) {
  double error = 0;
  for (const uint32_t index : problem.pushers) {
    const Row& row = problem.rows[index];
    if (row.stiffness > 0)
      error = std::max(
          error, std::abs(std::min(row.impulse / row.mass, row.ExcessSpeed())));
  }
  return error;
}

// An impulse within `share` of the limit from the right one is right.
double ErrorOfBalls(Problem& problem, double share) {
  double error = 0;
  for (const Ball& ball : problem.balls) {
    const std::span<const Row> rows = problem.RowsOf(ball);
    if (rows[0].stiffness == 0) continue;
    const DVec3 impulse = VectorOf(rows, &Row::impulse);
    const DVec3 velocity = VectorOf(rows, &Row::ExcessSpeed);
    const double speed = length(velocity);
    const double slack = share * ball.limit;
    error =
        std::max(error, (length(impulse) - ball.limit - slack) / rows[0].mass);
    if (speed <= error) continue;
    const double wrong = length(impulse + velocity * (ball.limit / speed));
    error =
        std::max(error, std::min(speed, (wrong - 2 * slack) / rows[0].mass));
  }
  return error;
}

double FastestApproach(const Problem& problem) {
  double fastest = 100 * problem.tolerance;
  for (const uint32_t index : problem.pushers)
    fastest = std::max(fastest, -problem.rows[index].ExcessSpeed());
  return fastest;
}

// The interior-point method leaves a trace of an impulse across every gap.
void KeepGuesses(Problem& problem) {
  for (Row& row : problem.rows) row.guess = row.impulse;
  for (const uint32_t index : problem.pushers) {
    Row& row = problem.rows[index];
    if (row.impulse <= std::max(0.0, row.mass * row.ExcessSpeed()))
      row.guess = 0;
  }
}

}  // namespace

bool Newton::TryActiveSets(Problem& problem, double tolerance) {
  const Patience patience = problem.pushers.size() > kMostFewPushers
                                ? kWithManyPushers
                                : kWithFewPushers;
  GuessActiveSet(problem, step_);
  double last_error = 0;
  for (int round = 0; round < patience.most_rounds; ++round) {
    if (round > 0) UpdateActiveSet(problem, step_);
    step_.Take();
    problem.SetLimits(&Row::impulse);
    const double error = std::max(ErrorOfPushers(problem),
                                  ErrorOfBalls(problem, kFrictionTolerance));
    if (error <= tolerance) return true;
    if (round >= patience.free_rounds && error > patience.share * last_error)
      return false;
    last_error = error;
  }
  return false;
}

// Frictions and their loads can chase each other for long after all else is
// right, so each step allows them more. Returns false if the result is of no
// use.
bool Newton::FollowInteriorPoints(Problem& problem, double speed,
                                  double tolerance, bool with_friction) {
  step_.Restart();
  interior_point_.Start(problem, kBlurShare * speed, with_friction);
  for (int round = 1; round <= kMostInteriorSteps; ++round) {
    interior_point_.SetModels(0.3 * tolerance, step_);
    step_.Take();
    interior_point_.Update();
    if (ErrorOfPushers(problem) <= tolerance &&
        ErrorOfBalls(problem, round * kFrictionTolerance) <= tolerance)
      return true;
  }
  return std::max(ErrorOfPushers(problem), ErrorOfBalls(problem, 1)) <
         kUsableShare * speed;
}

void Newton::Solve(Problem& problem, std::span<Vec6> motion) {
  const double speed = FastestApproach(problem);
  const double tolerance = kErrorShare * speed;
  step_.Begin(problem, motion);
  // Between rigid bodies, friction can raise its own load without end
  // (Painleve's paradox). Without it the problem is convex, so that is the next
  // resort.
  const bool solved =
      !IsSpent() && (TryActiveSets(problem, tolerance) ||
                     FollowInteriorPoints(problem, speed, tolerance, true) ||
                     FollowInteriorPoints(problem, speed, tolerance, false));
  if (solved) return KeepGuesses(problem);
  step_.Restart();
  StopApproaches(problem, step_);
  step_.Take();
  for (const Link& link : problem.links) {
    if (link.point_count > 0) continue;
    for (Row& row : problem.RowsOf(link)) row.guess = row.impulse;
  }
}

}  // namespace physd::internal
