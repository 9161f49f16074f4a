#ifndef PHYSD_CLIENTS_CPP_RENDER_CLOCK_H_
#define PHYSD_CLIENTS_CPP_RENDER_CLOCK_H_

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>

namespace physd::client {

// Follows the daemon's clock. Of the latest frames, the one that was quickest
// to arrive gives the offset, so one that is held up does not move it.
class RenderClock {
 public:
  using Time = std::chrono::steady_clock::time_point;

  void Note(double server_time, Time arrival) {
    offsets_[count_++ % offsets_.size()] = SecondsOf(arrival) - server_time;
    server_time_ = server_time;
  }

  // Since the latest frame would have arrived, had it been as quick.
  double SecondsSinceFrame() const {
    if (count_ == 0) return 0;
    const double offset = *std::min_element(
        offsets_.begin(), offsets_.begin() + std::min(count_, offsets_.size()));
    return SecondsOf(std::chrono::steady_clock::now()) - offset - server_time_;
  }

 private:
  static double SecondsOf(Time time) {
    return std::chrono::duration<double>(time.time_since_epoch()).count();
  }

  std::array<double, 120> offsets_ = {};
  size_t count_ = 0;
  double server_time_ = 0;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_RENDER_CLOCK_H_
