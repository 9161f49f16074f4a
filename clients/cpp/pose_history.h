#ifndef PHYSD_CLIENTS_CPP_POSE_HISTORY_H_
#define PHYSD_CLIENTS_CPP_POSE_HISTORY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace physd::client {

// One body's latest poses. Once it has grown to fit, it allocates no more.
class PoseHistory {
 public:
  struct Sample {
    uint64_t tick;
    std::array<double, 3> position;
    std::array<float, 4> rotation;
  };

  // Ticks must not fall. A second pose at one tick is a jump: the body travels
  // to the first, and goes on from the second. A third replaces the second.
  void Add(const Sample& sample);
  // The body stayed where it last was until this tick.
  void HoldUntil(uint64_t tick);
  // Drops the poses that only earlier ticks need.
  void Forget(double tick);
  // Needs at least one pose.
  Sample At(double tick) const;

 private:
  // From the oldest.
  const Sample& operator[](size_t index) const {
    return ring_[(first_ + index) % ring_.size()];
  }
  size_t CountUpTo(double tick) const;

  std::vector<Sample> ring_;
  size_t first_ = 0;
  size_t size_ = 0;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_POSE_HISTORY_H_
