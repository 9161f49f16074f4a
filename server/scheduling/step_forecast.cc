#include "server/scheduling/step_forecast.h"

#include <algorithm>
#include <ctime>
#include <numeric>

namespace physd::server {

namespace {

// For each awake body and iteration, until a step has shown better.
constexpr Seconds kGuessPerWork(0.5e-6);
// A step this long is no accident of the caches.
constexpr Seconds kSurelySlow(0.05);
constexpr Seconds kLongestSampledStep(0.002);
constexpr int kStepsBetweenSamples = 7;
// Steps that differ by less than this factor are steady.
constexpr double kSteadyFactor = 2;

// The thread's time when it last began a step that was timed.
thread_local Seconds thread_begun;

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
  begun_ = Clock::now();
  const double work = WorkOf(world);
  if (steps_to_skip_ > 0 && work <= work_) return;
  steps_to_skip_ = 0;
  work_ = work;
  thread_begun = ThreadTime();
}

void StepForecast::Finish() {
  if (steps_to_skip_ == 0) return Record(ThreadTime() - thread_begun);
  const Seconds wall = Clock::now() - begun_;
  steps_to_skip_ = wall < kSteadyFactor * measured() ? steps_to_skip_ - 1 : 0;
  // Both are upper bounds. The wall clock alone would count preemption.
  if (wall > kSurelySlow && ThreadTime() - thread_begun > kSurelySlow)
    Record(wall);
}

void StepForecast::Record(Seconds length) {
  last_ = {last_[1], length};
  const auto [least, most] = std::ranges::minmax(last_);
  if (most < kSteadyFactor * least && most < kLongestSampledStep)
    steps_to_skip_ = kStepsBetweenSamples;
}

Seconds StepForecast::measured() const {
  return last_[1] > kSurelySlow || last_[0] == Seconds(0)
             ? last_[1]
             : std::min(last_[0], last_[1]);
}

Seconds StepForecast::For(const World& world) const {
  return measured() + kGuessPerWork * std::max(WorkOf(world) - work_, 0.0);
}

}  // namespace physd::server
