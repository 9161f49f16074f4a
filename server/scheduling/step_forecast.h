#ifndef PHYSD_SERVER_SCHEDULING_STEP_FORECAST_H_
#define PHYSD_SERVER_SCHEDULING_STEP_FORECAST_H_

#include <array>

#include "physd/world.h"
#include "server/scheduling/clock.h"

namespace physd::server {

// How long a world's next tick will take: its queued batches, its step and its
// frames.
class StepForecast {
 public:
  // Call it just before a tick, and Finish with the tick's CPU time.
  void Begin(const World& world);
  void Finish(Seconds length);

  // One slow tick is put down to the caches, unless it is very slow.
  Seconds measured() const;
  // It allows for what has woken or been added since the last tick.
  Seconds For(const World& world) const;
  // Ticks may differ, as when subscribers take only every fourth. This is the
  // length that at least two recent ones have reached.
  Seconds peak() const;

 private:
  // The latest is last.
  std::array<float, 32> seconds_ = {};
  // Awake bodies times iterations, in the last tick.
  double work_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_STEP_FORECAST_H_
