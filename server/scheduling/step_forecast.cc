#include "server/scheduling/step_forecast.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace physd::server {
namespace {

// For each awake body and iteration, until a tick has shown better.
constexpr Seconds kGuessPerWork(0.5e-6);
constexpr Seconds kSurelySlow(0.05);

double WorkOf(const World& world) {
  const std::vector<int>& counts = world.settings().velocity_iterations;
  const double iterations = counts.empty()
                                ? world.settings().substeps
                                : std::reduce(counts.begin(), counts.end());
  return iterations * world.awake_body_count();
}

}  // namespace

void StepForecast::Begin(const World& world) { work_ = WorkOf(world); }

void StepForecast::Finish(Seconds length) {
  std::shift_left(seconds_.begin(), seconds_.end(), 1);
  seconds_.back() = static_cast<float>(length.count());
}

Seconds StepForecast::measured() const {
  const Seconds last(seconds_.back());
  const Seconds before(seconds_[seconds_.size() - 2]);
  return last > kSurelySlow || before == Seconds(0) ? last
                                                    : std::min(before, last);
}

Seconds StepForecast::peak() const {
  float longest = 0;
  float second = 0;
  for (const float length : seconds_) {
    second = std::max(second, std::min(longest, length));
    longest = std::max(longest, length);
  }
  return Seconds(second);
}

Seconds StepForecast::For(const World& world) const {
  return measured() + kGuessPerWork * std::max(WorkOf(world) - work_, 0.0);
}

}  // namespace physd::server
