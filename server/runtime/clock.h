#ifndef PHYSD_SERVER_RUNTIME_CLOCK_H_
#define PHYSD_SERVER_RUNTIME_CLOCK_H_

#include <chrono>

namespace physd::runtime {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Seconds = std::chrono::duration<double>;

inline constexpr Time kNever = Time::max();

// As the API has it.
inline double ServerTime(Time time) {
  return Seconds(time.time_since_epoch()).count();
}

}  // namespace physd::runtime

#endif  // PHYSD_SERVER_RUNTIME_CLOCK_H_
