#ifndef PHYSD_SERVER_SCHEDULING_TICK_PHASES_H_
#define PHYSD_SERVER_SCHEDULING_TICK_PHASES_H_

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

namespace physd::server {

// Staggers the worlds of one rate over their period. If all were due at once,
// the last would be late long before the threads were full. Worlds that are due
// together share wake-ups and messages, though, so one phase is filled before
// the next is begun. Thread-safe.
class TickPhases {
 public:
  // The part of a period by which a world's ticks are shifted, from 0 to 1. The
  // world counts towards that phase until this is dropped.
  using Phase = std::shared_ptr<const double>;

  explicit TickPhases(int threads) : threads_(threads) {}

  // `share` is what the world is expected to take of one thread.
  Phase Join(double rate_hz, double share);

 private:
  // In the order in which they are filled, which keeps those in use far apart.
  static constexpr std::array kShifts = {0.0, 0.5, 0.25, 0.75};
  // Of each phase's worlds, in thousandths of a thread.
  using Weights = std::array<int, kShifts.size()>;

  void Leave(double rate_hz, size_t phase, int weight);

  const int threads_;
  std::mutex mutex_;
  std::map<double, Weights> by_rate_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_TICK_PHASES_H_
