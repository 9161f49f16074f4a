#include "clients/physctl/base/clock.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "clients/physctl/base/interrupts.h"

namespace physd::physctl {

double Now() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

bool SleepUntil(double time, const std::stop_token& stop) {
  // A signal handler cannot wake a sleeper, which therefore looks this often.
  constexpr double kPollSeconds = 0.05;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!Interrupted() && !stop.stop_requested()) {
    const double left = time - Now();
    if (left <= 0) return true;
    never.wait_for(lock, stop,
                   std::chrono::duration<double>(std::min(left, kPollSeconds)),
                   [] { return false; });
  }
  return false;
}

}  // namespace physd::physctl
