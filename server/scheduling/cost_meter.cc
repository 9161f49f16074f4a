#include "server/scheduling/cost_meter.h"

#include <algorithm>
#include <chrono>
#include <ctime>

namespace physd::server {
namespace {

// Reading the thread's clock is a system call, which costs as much as a tenth
// of a very small step. So a span that is too brief to hide a preemption is
// charged its wall time, and the clock is read only after many such.
constexpr Seconds kBriefSpan(100e-6);
constexpr Seconds kMostBetweenReadings(1e-3);

thread_local CostScope* innermost_scope = nullptr;
thread_local Seconds last_reading{};
thread_local Seconds charged_since_reading{};

// The CPU time within a span of `wall` that has just ended.
Seconds CpuTimeWithin(Seconds wall) {
  if (wall > kBriefSpan || charged_since_reading > kMostBetweenReadings)
    return std::min(wall, TakeUnchargedTime());
  charged_since_reading += wall;
  return wall;
}

}  // namespace

Seconds ThreadTime() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) +
         std::chrono::nanoseconds(time.tv_nsec);
}

Seconds TakeUnchargedTime() {
  const Seconds now = ThreadTime();
  const Seconds spent = now - std::exchange(last_reading, now);
  return std::max(spent - std::exchange(charged_since_reading, {}), Seconds(0));
}

Seconds TakeReceiveTime(size_t bytes) {
  constexpr Seconds kMostPerRequest(200e-6);
  constexpr Seconds kMostPerByte(20e-9);
  return std::min(TakeUnchargedTime(), kMostPerRequest + kMostPerByte * bytes);
}

void CostMeter::Add(Activity activity, Place place, Seconds time) {
  const int64_t nanoseconds =
      std::chrono::duration_cast<std::chrono::nanoseconds>(time).count();
  for (CostMeter* meter = this; meter != nullptr;
       meter = meter->parent_.get()) {
    meter->by_activity_[static_cast<size_t>(activity)] += nanoseconds;
    meter->by_place_[static_cast<size_t>(place)] += nanoseconds;
  }
}

void CostMeter::Move(Activity from, Activity to, Seconds time) {
  if (time <= Seconds(0)) return;
  Add(from, Place::kTurn, -time);
  Add(to, Place::kTurn, time);
}

Seconds CostMeter::of(Activity activity) const {
  return std::chrono::nanoseconds(by_activity_[static_cast<size_t>(activity)]);
}

Seconds CostMeter::in(Place place) const {
  return std::chrono::nanoseconds(by_place_[static_cast<size_t>(place)]);
}

CostScope::CostScope(CostMeter& meter, Activity activity, Place place)
    : meter_(meter),
      activity_(activity),
      place_(place),
      outer_(std::exchange(innermost_scope, this)) {
  if (outer_ != nullptr) outer_->ChargeSoFar(outer_->activity_);
  since_ = outer_ != nullptr ? outer_->since_ : Clock::now();
}

CostScope::~CostScope() {
  ChargeSoFar(activity_);
  innermost_scope = outer_;
  if (outer_ != nullptr) outer_->since_ = since_;
}

void CostScope::ChargeSoFar(Activity activity) {
  const Time now = Clock::now();
  meter_.Add(activity, place_, CpuTimeWithin(now - std::exchange(since_, now)));
}

std::function<void()> CostScope::Share(std::function<void()> task) {
  if (innermost_scope == nullptr) return task;
  return [meter = innermost_scope->meter_.shared_from_this(),
          activity = innermost_scope->activity_, task = std::move(task)] {
    const CostScope scope(*meter, activity, Place::kHelper);
    task();
  };
}

}  // namespace physd::server
