#include "server/scheduling/tick_phases.h"

#include <algorithm>

namespace physd::server {

TickPhases::Phase TickPhases::Join(double rate_hz, double share) {
  constexpr int kThread = 1000;
  // A world that is asleep or empty now may well become an ordinary room.
  constexpr double kLeastShare = 0.015;
  const auto weight =
      static_cast<int>(kThread * std::clamp(share, kLeastShare, 1.0));
  const int room = threads_ * kThread / static_cast<int>(kShifts.size());
  const std::lock_guard lock(mutex_);
  Weights& weights = by_rate_[rate_hz];
  auto* chosen = std::ranges::find_if(
      weights, [&](int held) { return held + weight <= room; });
  if (chosen == weights.end()) chosen = std::ranges::min_element(weights);
  *chosen += weight;
  const size_t phase = chosen - weights.begin();
  return {&kShifts[phase], [=, this](const double* /*shift*/) {
            Leave(rate_hz, phase, weight);
          }};
}

void TickPhases::Leave(double rate_hz, size_t phase, int weight) {
  const std::lock_guard lock(mutex_);
  Weights& weights = by_rate_.at(rate_hz);
  weights[phase] -= weight;
  if (weights == Weights{}) by_rate_.erase(rate_hz);
}

}  // namespace physd::server
