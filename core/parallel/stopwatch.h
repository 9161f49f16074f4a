#ifndef PHYSD_CORE_PARALLEL_STOPWATCH_H_
#define PHYSD_CORE_PARALLEL_STOPWATCH_H_

#include <chrono>
#include <utility>

namespace physd::internal {

// Its readings go to the profile, and steer nothing.
class Stopwatch {
 public:
  double Lap() {
    const auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(now - std::exchange(last_, now))
        .count();
  }

 private:
  std::chrono::steady_clock::time_point last_ =
      std::chrono::steady_clock::now();
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_PARALLEL_STOPWATCH_H_
