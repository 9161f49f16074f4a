#ifndef PHYSD_SERVER_SCHEDULING_STEP_FORECAST_H_
#define PHYSD_SERVER_SCHEDULING_STEP_FORECAST_H_

#include <array>

#include "physd/world.h"
#include "server/scheduling/clock.h"

namespace physd::server {

// The time that this thread has run, which preemption does not add to.
Seconds ThreadTime();

// How long a world's next step will take. Reading the thread's clock costs a
// hundredth of a small step, so short and steady steps are only sampled.
class StepForecast {
 public:
  // Call it just before a step, and Finish just after.
  void Begin(const World& world);
  void Finish();

  Seconds measured() const;
  // It allows for what has woken or been added since the last step.
  Seconds For(const World& world) const;

 private:
  void Record(Seconds length);

  std::array<Seconds, 2> last_ = {};
  // Of the last step that was timed.
  double work_ = 0;
  int steps_to_skip_ = 0;
  Time begun_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_STEP_FORECAST_H_
