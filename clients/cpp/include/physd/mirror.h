// A copy of one world, kept up to date from its frames.
#ifndef PHYSD_MIRROR_H_
#define PHYSD_MIRROR_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "physd/v1/frame.pb.h"

namespace physd {

// The states of all bodies, as parallel arrays in order of id.
struct PackedPoses {
  // The body's place in `ids`.
  std::optional<size_t> IndexOf(uint64_t id) const;
  // x, y and z. Throws std::bad_optional_access if there is no such body.
  std::span<const double, 3> PositionOf(uint64_t id) const;

  std::vector<uint64_t> ids;
  // x, y and z of each.
  std::vector<double> positions;
  // x, y, z and w of each.
  std::vector<float> rotations;
  // x, y and z of each. They are current only if the stream includes them.
  std::vector<float> linear_velocities;
  std::vector<float> angular_velocities;
};

class Mirror {
 public:
  // By `collider_a` and `collider_b`.
  using Contacts = std::map<std::pair<uint64_t, uint64_t>, v1::Contact>;

  Mirror();
  Mirror(Mirror&&) noexcept;
  Mirror& operator=(Mirror&&) noexcept;
  ~Mirror();

  // Give it each of the world's frames, in order. RenderTick goes by when they
  // arrived.
  void Apply(const v1::Frame& frame,
             std::chrono::steady_clock::time_point arrival =
                 std::chrono::steady_clock::now());
  // The stream's `every`, over which a body that wakes in a still world moves
  // to its next pose. A Subscription sets it. Default 1.
  void set_every(uint32_t every);

  // These are of the latest frame.
  uint64_t epoch() const;
  uint64_t tick() const;
  bool paused() const;
  bool overrunning() const;
  const std::string& stop_reason() const;
  // Of the stream's standing queries.
  const std::vector<v1::QueryResult>& query_results() const;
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
  const PackedPoses& poses() const;

  // Where a body was at a tick, which may lie between frames. It looks back one
  // second, and holds still beyond that and beyond the latest frame. A body
  // that was teleported jumps. Nothing if there is no such body.
  std::optional<v1::Pose> PoseAt(uint64_t body, double tick) const;
  // Likewise for every body, with the latest velocities. It reuses the arrays.
  void PosesAt(double tick, PackedPoses& poses) const;
  // The tick to draw now, which is also a query's `at_tick`. It runs evenly,
  // `delay` behind the frames, which should allow for two frames and jitter.
  double RenderTick(std::chrono::duration<double> delay =
                        std::chrono::milliseconds(50)) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace physd

#endif  // PHYSD_MIRROR_H_
