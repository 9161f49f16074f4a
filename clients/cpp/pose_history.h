#ifndef PHYSD_CLIENTS_CPP_POSE_HISTORY_H_
#define PHYSD_CLIENTS_CPP_POSE_HISTORY_H_

#include <array>
#include <cstdint>
#include <vector>

#include "physd/v1/body.pb.h"

namespace physd::client {

// One body's latest poses.
class PoseHistory {
 public:
  // `before` is the last tick at which it was still where it was last seen.
  void Add(const v1::Body& body, uint64_t tick, uint64_t before);
  // Needs at least one pose.
  v1::Pose At(double tick) const;

 private:
  struct Sample {
    uint64_t tick;
    std::array<double, 3> position;
    std::array<double, 4> rotation;
  };

  static v1::Pose Blend(const Sample& from, const Sample& to, double share);

  // In order of tick, each tick once.
  std::vector<Sample> samples_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_POSE_HISTORY_H_
