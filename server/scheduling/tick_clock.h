#ifndef PHYSD_SERVER_SCHEDULING_TICK_CLOCK_H_
#define PHYSD_SERVER_SCHEDULING_TICK_CLOCK_H_

#include <cstdint>

#include "server/scheduling/clock.h"

namespace physd::server {

// The times of a running world's ticks. They are whole periods from the clock's
// own zero, plus a fixed part of one, so they do not drift.
class TickClock {
 public:
  // The first tick is the first after `now`. See TickPhases for `phase`.
  TickClock(double rate_hz, Time now, double phase = 0);

  double rate_hz() const { return rate_hz_; }

  // When the tick is due that comes `ahead` ticks after the next.
  Time DueTime(uint64_t ahead = 0) const;
  Time LastDueTime() const { return TimeOf(next_ - 1); }
  uint64_t DueCount(Time now) const;
  void Advance(uint64_t ticks) { next_ += static_cast<int64_t>(ticks); }

  // Gives up the ticks that are too late to catch up with, and counts them.
  uint64_t DropLateTicks(Time now);

 private:
  Time TimeOf(int64_t period) const;
  int64_t FirstAfter(Time now) const;

  double rate_hz_;
  double phase_;
  // The next tick's time, in periods.
  int64_t next_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_TICK_CLOCK_H_
