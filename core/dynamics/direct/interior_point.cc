#include "core/dynamics/direct/interior_point.h"

#include <algorithm>
#include <cmath>

#include "core/base/tolerances.h"

namespace physd::internal {

namespace {

// The share of mu that a step aims at, and the share of its distance from a
// bound that a variable keeps at the least.
constexpr double kCentering = 0.1;
constexpr double kLeastKept = 0.005;
// Within a step, a row is this many times softer against a change of its
// impulse. Redundant rows that disagree then cannot leap to huge impulses that
// cancel.
constexpr double kProximalSoftening = 300;
// How near a ball's impulse may come to its limit.
constexpr double kLeastRoom = 1e-9;

double RoomOf(const DVec3& share) { return (1 - dot(share, share)) / 2; }

}  // namespace

inline double InteriorPoint::TargetOf(const Ball& ball) const {
  const double mass = problem_->rows[ball.first_row].mass;
  return mu_ * mass / (ball.limit + mass * std::sqrt(mu_));
}

// The models are free between steps, and carry the impulses for a moment.
void InteriorPoint::SetLimits() {
  for (size_t i = 0; i < pushers_.size(); ++i)
    problem_->rows[problem_->pushers[i]].model =
        with_friction_ ? pushers_[i].impulse : 0;
  problem_->SetLimits(&Row::model);
}

void InteriorPoint::Start(Problem& problem, double speed, bool with_friction) {
  problem_ = &problem;
  with_friction_ = with_friction;
  pushers_.assign(problem.pushers.size(), {});
  mu_ = speed * speed;
  for (size_t i = 0; i < pushers_.size(); ++i) {
    const Row& row = problem.rows[problem.pushers[i]];
    Pusher& pusher = pushers_[i];
    const bool open =
        row.ExcessSpeed() > (row.guess > 0 ? kLargestSpeed : speed);
    pusher.impulse = row.stiffness == 0 ? 0
                     : open             ? mu_ * row.mass / row.ExcessSpeed()
                                        : std::max(row.guess, row.mass * speed);
    if (pusher.impulse > 0) pusher.speed = mu_ * row.mass / pusher.impulse;
  }
  SetLimits();
  sliders_.clear();
  for (const Ball& ball : problem.balls) {
    const DVec3 guess = VectorOf(problem.RowsOf(ball), &Row::guess);
    const double divisor = std::max(ball.limit, 2 * length(guess));
    const DVec3 share = divisor > 0 ? guess / divisor : DVec3(0);
    sliders_.push_back({share, TargetOf(ball) / RoomOf(share)});
  }
}

// With the room c = (1 - |q|^2) / 2 and the small speed e, Newton's step is
// z (1 + q q^T / c) dq = -u - q e / c.
void InteriorPoint::SetModel(Ball& ball, const Slider& slider,
                             LinearStep& step) const {
  const double stiffness = problem_->rows[ball.first_row].stiffness;
  if (ball.limit == 0 || stiffness == 0)
    return step.SetModel(ball, DVec3(0), 0, 0, 0);
  const double size = length(slider.share);
  const double room = RoomOf(slider.share);
  const double radial = slider.speed * (1 + size * size / room);
  const double slope = ball.limit / (ball.limit + stiffness * radial);
  step.SetModel(ball, size > 0 ? slider.share / size : DVec3(0),
                slope * stiffness * size * (radial - TargetOf(ball) / room),
                slope, ball.limit / (ball.limit + stiffness * slider.speed));
}

// Newton's step for p w = mu * mass is w' = w + mu * mass / p - (w / p) p'.
void InteriorPoint::SetModels(double least_speed, LinearStep& step) {
  mu_ = std::max(kCentering * mu_, least_speed * least_speed);
  for (size_t i = 0; i < pushers_.size(); ++i) {
    Row& row = problem_->rows[problem_->pushers[i]];
    const auto [impulse, speed] = pushers_[i];
    if (impulse == 0) {
      step.SetModel(row, 0, 0);
      continue;
    }
    const double give = row.stiffness * speed / impulse + kProximalSoftening;
    const double slope = 1 / (1 + give);
    step.SetModel(
        row,
        slope * (give * impulse + row.stiffness * (mu_ * row.mass / impulse)),
        slope);
  }
  for (size_t i = 0; i < sliders_.size(); ++i)
    SetModel(problem_->balls[i], sliders_[i], step);
}

void InteriorPoint::Update(const Ball& ball, Slider& slider) const {
  const std::span<const Row> rows = problem_->RowsOf(ball);
  if (ball.limit == 0 || rows[0].stiffness == 0) return;
  const DVec3 share = VectorOf(rows, &Row::impulse) / ball.limit;
  const double speed =
      (TargetOf(ball) +
       slider.speed * dot(slider.share, share - slider.share)) /
      RoomOf(slider.share);
  const double most =
      1 - std::max(kLeastKept * (1 - length(slider.share)), kLeastRoom);
  const double size = length(share);
  slider.share = size > most ? share * (most / size) : share;
  // Friction that pushes along the sliding must leave its limit, or it would
  // feed the motion and the load for ever.
  if (dot(slider.share, VectorOf(rows, &Row::ExcessSpeed)) > 0)
    slider.share /= 2;
  slider.limit = ball.limit;
  slider.speed = std::max({speed, kLeastKept * slider.speed,
                           length(VectorOf(rows, &Row::ExcessSpeed))});
}

// The share of the step that takes no row past its bounds.
double InteriorPoint::SafeShare() const {
  double share = 1;
  const auto keep_positive = [&](double from, double to) {
    if (to < kLeastKept * from)
      share = std::min(share, (1 - kLeastKept) * from / (from - to));
  };
  for (size_t i = 0; i < pushers_.size(); ++i) {
    if (pushers_[i].impulse == 0) continue;
    const Row& row = problem_->rows[problem_->pushers[i]];
    keep_positive(pushers_[i].impulse, row.impulse);
    keep_positive(pushers_[i].speed, row.ExcessSpeed());
  }
  return share;
}

void InteriorPoint::Update() {
  const double share = with_friction_ ? 1 : SafeShare();
  const auto next = [&](double from, double to) {
    return std::max(from + share * (to - from), kLeastKept * from);
  };
  for (size_t i = 0; i < sliders_.size(); ++i)
    Update(problem_->balls[i], sliders_[i]);
  double sum = 0;
  int count = 0;
  for (size_t i = 0; i < pushers_.size(); ++i) {
    const Row& row = problem_->rows[problem_->pushers[i]];
    Pusher& pusher = pushers_[i];
    if (pusher.impulse == 0) continue;
    pusher.impulse = next(pusher.impulse, row.impulse);
    pusher.speed = next(pusher.speed, row.ExcessSpeed());
    sum += pusher.impulse * pusher.speed / row.mass;
    ++count;
  }
  if (count > 0) mu_ = sum / count;
  SetLimits();
  // A limit that grows does not take the impulse along, for the same reason.
  for (size_t i = 0; i < sliders_.size(); ++i) {
    const double most = sliders_[i].limit;
    if (problem_->balls[i].limit > most)
      sliders_[i].share *= most / problem_->balls[i].limit;
  }
}

}  // namespace physd::internal
