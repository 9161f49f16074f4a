#include "server/scheduling/tick_clock.h"

#include <algorithm>
#include <chrono>

namespace physd::server {
namespace {

// A late world catches up by this long, or by this many ticks if that is more.
constexpr double kCatchUpSeconds = 0.1;
constexpr double kCatchUpTicks = 4;

}  // namespace

TickClock::TickClock(double rate_hz, Time now, double phase)
    : rate_hz_(rate_hz), phase_(phase), next_(FirstAfter(now)) {}

Time TickClock::DueTime(uint64_t ahead) const {
  return TimeOf(next_ + static_cast<int64_t>(ahead));
}

uint64_t TickClock::DueCount(Time now) const {
  return std::max<int64_t>(FirstAfter(now) - next_, 0);
}

uint64_t TickClock::DropLateTicks(Time now) {
  const auto allowed = static_cast<uint64_t>(
      std::max(kCatchUpTicks, kCatchUpSeconds * rate_hz_));
  const uint64_t dropped = std::max(DueCount(now), allowed) - allowed;
  Advance(dropped);
  return dropped;
}

Time TickClock::TimeOf(int64_t period) const {
  return Time(std::chrono::duration_cast<Clock::duration>(
      Seconds((static_cast<double>(period) + phase_) / rate_hz_)));
}

// Counts up from just below, so that rounding cannot make it differ from
// TimeOf.
int64_t TickClock::FirstAfter(Time now) const {
  auto period = static_cast<int64_t>(
      Seconds(now.time_since_epoch()).count() * rate_hz_ - phase_);
  while (TimeOf(period) <= now) ++period;
  return period;
}

}  // namespace physd::server
