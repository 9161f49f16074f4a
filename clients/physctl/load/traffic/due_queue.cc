#include "clients/physctl/load/traffic/due_queue.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "clients/physctl/base/clock.h"

namespace physd::physctl::load {

void DueQueue::Add(double time, size_t index) {
  const std::lock_guard lock(mutex_);
  const auto entry = waiting_.emplace(time, index);
  if (entry == waiting_.begin()) added_.notify_one();
}

std::vector<size_t> DueQueue::TakeDue(const std::stop_token& stop) {
  constexpr double kLongestWait = 60;
  std::unique_lock lock(mutex_);
  const auto first_time = [&] {
    return waiting_.empty() ? INFINITY : waiting_.begin()->first;
  };
  while (!stop.stop_requested() && first_time() > Now()) {
    const double awaited = first_time();
    added_.wait_for(
        lock, stop,
        std::chrono::duration<double>(std::min(awaited - Now(), kLongestWait)),
        [&] { return first_time() < awaited; });
  }
  std::vector<size_t> due;
  for (const double now = Now(); !stop.stop_requested() && first_time() <= now;)
    due.push_back(waiting_.extract(waiting_.begin()).mapped());
  return due;
}

}  // namespace physd::physctl::load
