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

void StepForecast::Finish(Seconds length) { last_ = {last_[1], length}; }

Seconds StepForecast::measured() const {
  return last_[1] > kSurelySlow || last_[0] == Seconds(0)
             ? last_[1]
             : std::min(last_[0], last_[1]);
}

Seconds StepForecast::For(const World& world) const {
  return measured() + kGuessPerWork * std::max(WorkOf(world) - work_, 0.0);
}

}  // namespace physd::server
