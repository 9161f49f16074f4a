#ifndef PHYSD_SERVER_HOSTING_LOAD_TRACKER_H_
#define PHYSD_SERVER_HOSTING_LOAD_TRACKER_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "server/hosting/observed_world.h"
#include "server/scheduling/admission.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/services.h"

namespace physd::server {

// Turns one world's meter into its load, and keeps the world's part of the
// daemon's counts and metrics up to date.
class LoadTracker {
 public:
  LoadTracker(const ObservedWorld& world, Services& services)
      : world_(world), services_(services) {}
  LoadTracker(const LoadTracker&) = delete;
  LoadTracker& operator=(const LoadTracker&) = delete;
  ~LoadTracker() { Report({}); }

  // See World.load.
  double load() const {
    return std::max(own_ + helpers_, forecast_) + background_;
  }

  // `open` is as HostedWorld has it, and `ticking` as Pacer has it.
  void Update(bool open, bool ticking);
  // A load must fade even if nothing else gives the world a turn.
  Time next_update() const;

 private:
  using Counts = std::array<int64_t, Admission::kCountCount>;

  void Measure();
  void AddToMetrics();
  Counts Count() const;
  void Report(const Counts& counts);

  const ObservedWorld& world_;
  Services& services_;
  // Recent shares of a thread, by where the time was spent.
  double own_ = 0;
  double helpers_ = 0;
  double background_ = 0;
  // What its next ticks should take. So a world counts as soon as it is created
  // or wakes, and a burst of new worlds cannot all be admitted.
  double forecast_ = 0;
  // The meter, as it was at `measured_at_`.
  Time measured_at_ = Clock::now();
  std::array<Seconds, kPlaceCount> by_place_ = {};
  std::array<Seconds, kActivityCount> by_activity_ = {};
  // Whether the meter has moved since.
  bool unmeasured_ = false;
  Counts reported_ = {};
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_LOAD_TRACKER_H_
