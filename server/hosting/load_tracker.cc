#include "server/hosting/load_tracker.h"

#include <chrono>
#include <cmath>
#include <cstddef>
#include <utility>

#include "server/streaming/world_observer.h"

namespace physd::server {
namespace {

// Time counts less by a factor of e for each so long that has passed since.
constexpr Seconds kDecayTime(0.5);
constexpr std::chrono::milliseconds kShortestWindow(100);
constexpr std::chrono::milliseconds kLongestWindow(500);
constexpr double kLeastLoad = 1e-4;

}  // namespace

// An exponential moving average whose samples have any length.
void LoadTracker::Measure() {
  const Time now = Clock::now();
  const CostMeter& meter = *world_.meter();
  if (now - measured_at_ < kShortestWindow) {
    unmeasured_ =
        meter.in(Place::kTurn) != by_place_[static_cast<size_t>(Place::kTurn)];
    return;
  }
  const auto take = [&](Place place) {
    const Seconds total = meter.in(place);
    return total - std::exchange(by_place_[static_cast<size_t>(place)], total);
  };
  const Seconds own = take(Place::kTurn) + take(Place::kNetwork);
  const Seconds background = take(Place::kBackground);
  // A quiet spell before the work must not dilute it.
  const Seconds window =
      std::min<Seconds>(now - std::exchange(measured_at_, now),
                        2 * kLongestWindow + std::max(own, background));
  const double kept = std::exp(-window / kDecayTime);
  const auto mix = [&](double& share, Seconds time) {
    share = kept * share + (1 - kept) * (time / window);
    if (share < kLeastLoad) share = 0;
  };
  mix(own_, own);
  mix(helpers_, take(Place::kHelper));
  mix(background_, background);
  unmeasured_ = false;
  AddToMetrics();
}

void LoadTracker::AddToMetrics() {
  for (size_t i = 0; i < kActivityCount; ++i) {
    const Seconds total = world_.meter()->of(static_cast<Activity>(i));
    services_.metrics.work_seconds[i]->Increment(
        (total - std::exchange(by_activity_[i], total)).count());
  }
}

void LoadTracker::Update(bool open, bool ticking) {
  if (!open) {
    own_ = helpers_ = background_ = forecast_ = 0;
    unmeasured_ = false;
    AddToMetrics();
    return Report({});
  }
  Measure();
  forecast_ = ticking ? std::min(world_.expected_tick_time().count() *
                                     world_.world().settings().tick_rate_hz,
                                 1.0)
                      : 0;
  Report(Count());
}

Time LoadTracker::next_update() const {
  return load() > 0 || unmeasured_ ? measured_at_ + kLongestWindow : kNever;
}

LoadTracker::Counts LoadTracker::Count() const {
  const WorldStatus& status = world_.status();
  // One whose forecast is a whole thread is about to overrun.
  const bool real_time = !status.paused && !status.overrunning && forecast_ < 1;
  const double needed = real_time ? load() - background_ : 0;
  Counts counts = {};
  counts[Admission::kAwakeBodies] = world_.world().awake_body_count();
  counts[Admission::kContacts] = world_.world().profile().contacts;
  counts[Admission::kOverrunningWorlds] = status.overrunning ? 1 : 0;
  counts[Admission::kStoppedWorlds] = status.stop_reason.empty() ? 0 : 1;
  counts[Admission::kRealTimeLoad] =
      std::llround(Admission::kLoadOfAThread * needed);
  counts[Admission::kSpareTimeLoad] =
      std::llround(Admission::kLoadOfAThread * std::min(load() - needed, 1.0));
  return counts;
}

void LoadTracker::Report(const Counts& counts) {
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] != reported_[i])
      services_.admission.Add(static_cast<Admission::Count>(i),
                              counts[i] - reported_[i]);
  }
  reported_ = counts;
}

}  // namespace physd::server
