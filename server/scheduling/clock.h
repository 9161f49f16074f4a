#ifndef PHYSD_SERVER_SCHEDULING_CLOCK_H_
#define PHYSD_SERVER_SCHEDULING_CLOCK_H_

#include <chrono>

namespace physd::server {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Seconds = std::chrono::duration<double>;

inline constexpr Time kNever = Time::max();

inline Time After(Seconds delay) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(delay);
}

// As the API has it.
inline double ServerTime(Time time) {
  return Seconds(time.time_since_epoch()).count();
}

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_CLOCK_H_
