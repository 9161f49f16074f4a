#include "server/runtime/step_forecast.h"

#include <algorithm>
#include <ctime>
#include <numeric>

namespace physd::runtime {

namespace {

// For each awake body and iteration, until a step has shown better.
constexpr Seconds kGuessPerWork(0.5e-6);
// A step this long is no accident of the caches.
constexpr Seconds kSurelySlow(0.05);

double WorkOf(const World& world) {
  const std::vector<int>& counts = world.settings().velocity_iterations;
  const double iterations = counts.empty()
                                ? world.settings().substeps
                                : std::reduce(counts.begin(), counts.end());
  return iterations * world.awake_body_count();
}

}  // namespace

Seconds ThreadTime() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) +
         std::chrono::nanoseconds(time.tv_nsec);
}

void StepForecast::Begin(const World& world) {
  work_ = WorkOf(world);
  begun_ = ThreadTime();
}

void StepForecast::Finish() { last_ = {last_[1], ThreadTime() - begun_}; }

Seconds StepForecast::measured() const {
  return last_[1] > kSurelySlow || last_[0] == Seconds(0)
             ? last_[1]
             : std::min(last_[0], last_[1]);
}

Seconds StepForecast::For(const World& world) const {
  return measured() + kGuessPerWork * std::max(WorkOf(world) - work_, 0.0);
}

}  // namespace physd::runtime
