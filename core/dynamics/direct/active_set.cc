#include "core/dynamics/direct/active_set.h"

#include "core/base/tolerances.h"

namespace physd::internal {

namespace {

// Redundant rows that are this soft cannot push and pull each other by much.
constexpr double kRoughStiffnessShare = 1e-3;

// The impulse that would be right if the row's bodies were free.
double NextImpulse(const Row& row) {
  return row.impulse - row.mass * row.ExcessSpeed();
}

// The ball's impulse is the point of it that is nearest to `wanted`. At its
// surface only the direction can change, and the farther out `wanted` is, the
// less.
void Project(const DVec3& wanted, Ball& ball, const Row& first,
             LinearStep& step) {
  const double size = length(wanted);
  if (ball.limit == 0 || first.stiffness == 0)
    return step.SetModel(ball, DVec3(0), 0, 0, 0);
  if (size <= ball.limit) return step.SetModel(ball, DVec3(0), 0, 1, 1);
  const double held = ball.limit * first.mass;
  step.SetModel(ball, wanted / size, ball.limit, 0,
                held / (held + (size - ball.limit) * first.stiffness));
}

}  // namespace

// A row that is just closed starts active, so that a load reaches the foot of a
// new stack in one step.
void GuessActiveSet(Problem& problem, LinearStep& step) {
  for (const uint32_t index : problem.pushers) {
    Row& row = problem.rows[index];
    const double most_speed = row.guess > 0 ? kLargestSpeed : problem.tolerance;
    step.SetModel(row, 0, row.trial >= -most_speed * row.stiffness ? 1 : 0);
  }
  problem.SetLimits(&Row::guess);
  for (Ball& ball : problem.balls) {
    const std::span<const Row> rows = problem.RowsOf(ball);
    DVec3 wanted = VectorOf(rows, &Row::guess);
    if (length(wanted) > (1 - 2 * kFrictionTolerance) * ball.limit)
      wanted -= rows[0].mass * VectorOf(rows, &Row::ExcessSpeed);
    Project(wanted, ball, rows[0], step);
  }
}

void StopApproaches(Problem& problem, LinearStep& step) {
  for (const uint32_t index : problem.pushers) {
    Row& row = problem.rows[index];
    step.SetModel(
        row, 0,
        row.ExcessSpeed() < problem.tolerance ? kRoughStiffnessShare : 0);
  }
  problem.SetLimits(&Row::guess);
  for (Ball& ball : problem.balls) {
    const std::span<const Row> rows = problem.RowsOf(ball);
    const DVec3 guess = VectorOf(rows, &Row::guess);
    if (ball.coefficient > 0 &&
        length(guess) > (1 - 2 * kFrictionTolerance) * ball.limit)
      ball.limit = 0;
    Project(guess, ball, rows[0], step);
  }
}

// A friction that slides goes on doing so when its load grows.
void UpdateActiveSet(Problem& problem, LinearStep& step) {
  for (const uint32_t index : problem.pushers) {
    Row& row = problem.rows[index];
    step.SetModel(row, 0, NextImpulse(row) >= 0 ? 1 : 0);
  }
  for (Ball& ball : problem.balls) {
    const std::span<const Row> rows = problem.RowsOf(ball);
    DVec3 impulse = VectorOf(rows, &Row::impulse);
    if (const double along = dot(impulse, ball.direction); along > 0)
      impulse *= ball.limit / along;
    Project(impulse - rows[0].mass * VectorOf(rows, &Row::ExcessSpeed), ball,
            rows[0], step);
  }
}

}  // namespace physd::internal
