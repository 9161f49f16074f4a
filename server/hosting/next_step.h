#ifndef PHYSD_SERVER_HOSTING_NEXT_STEP_H_
#define PHYSD_SERVER_HOSTING_NEXT_STEP_H_

#include "server/scheduling/clock.h"
#include "server/scheduling/work_class.h"

namespace physd::server {

// When a world next has a step to take, and in which lane.
struct NextStep {
  Time release = kNever;
  Time deadline = kNever;
  Lane lane = Lane::kRealTime;
  // How long it should take.
  Seconds length = Seconds::max();
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_NEXT_STEP_H_
