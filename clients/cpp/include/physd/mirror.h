// A copy of one world, kept up to date from its frames.
#ifndef PHYSD_MIRROR_H_
#define PHYSD_MIRROR_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "physd/v1/frame.pb.h"

namespace physd {

class Mirror {
 public:
  // By `collider_a` and `collider_b`.
  using Contacts = std::map<std::pair<uint64_t, uint64_t>, v1::Contact>;

  Mirror();
  Mirror(Mirror&&) noexcept;
  Mirror& operator=(Mirror&&) noexcept;
  ~Mirror();

  // Give it each of the world's frames, in order.
  void Apply(const v1::Frame& frame);

  // These are of the latest frame.
  uint64_t epoch() const;
  uint64_t tick() const;
  bool paused() const;
  const v1::WorldSettings& settings() const;
  const std::map<std::string, v1::Shape>& shapes() const;
  // By id, with their latest poses and states, such as `vehicle_state`, and
  // without their colliders. Velocities are current only if the stream includes
  // them.
  const std::map<uint64_t, v1::Body>& bodies() const;
  // One whose height field was edited has a `shape` of its own.
  const std::map<uint64_t, v1::Collider>& colliders() const;
  const std::map<uint64_t, v1::Joint>& joints() const;
  // The pairs that touch, each as it was when it started.
  const Contacts& touching() const;

  // Where a body was at a tick, which may lie between frames: to draw smoothly,
  // ask for a tick or two before tick(). It covers the body's last 16 poses,
  // and holds still beyond them. Nothing if there is no such body.
  std::optional<v1::Pose> PoseAt(uint64_t body, double tick) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace physd

#endif  // PHYSD_MIRROR_H_
