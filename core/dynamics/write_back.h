// Moves the bodies to where the solver left them, and sorts out which of them
// the later phases must look at.
#ifndef PHYSD_CORE_DYNAMICS_WRITE_BACK_H_
#define PHYSD_CORE_DYNAMICS_WRITE_BACK_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/collision/broad_phase.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/worker_group.h"
#include "core/state/motion.h"
#include "core/state/state.h"

namespace physd::internal {

class WriteBack {
 public:
  void Run(State& state, const SolvedBodies& bodies, BroadPhase& broad_phase,
           WorkerGroup& workers);

  const std::vector<uint32_t>& to_sweep() const { return to_sweep_; }
  // Those that may have been near the level, in no order. The caller may add
  // more.
  const std::vector<uint32_t>& to_guard() const { return to_guard_; }
  // Kinematic bodies with no velocity.
  const std::vector<uint32_t>& halted() const { return halted_; }
  // Those that are out of bounds, and those whose motion was not finite.
  std::span<const uint32_t> strayed() const { return strayed_; }
  std::span<const uint32_t> non_finite() const { return non_finite_; }
  bool any_ready_to_sleep() const { return any_ready_to_sleep_; }

 private:
  struct Worker {
    std::vector<uint32_t> to_sweep;
    std::vector<uint32_t> to_guard;
    std::vector<uint32_t> halted;
    std::vector<uint32_t> strayed;
    std::vector<uint32_t> non_finite;
    bool any_ready_to_sleep = false;
  };

  // What the later stages need to know of a body that has been moved.
  struct Moved {
    Velocity before;
    const Body* body;
    const Delta* delta;
    uint32_t index;
    bool finite;
    bool solid;
    // Whether it has left the path for which its contacts were found.
    bool unforeseen;
  };

  static Moved MoveBody(State& state, const SolvedBodies& bodies, uint32_t slot,
                        Worker& lists);
  static void WatchRest(State& state, const Moved& moved, Worker& lists);
  void Follow(State& state, const Moved& moved, BroadPhase& broad_phase,
              int worker);
  void WriteRange(State& state, const SolvedBodies& bodies, size_t begin,
                  size_t end, BroadPhase& broad_phase, int worker);

  PerWorker<Worker> workers_;
  std::vector<uint32_t> to_sweep_;
  std::vector<uint32_t> to_guard_;
  std::vector<uint32_t> halted_;
  std::vector<uint32_t> strayed_;
  std::vector<uint32_t> non_finite_;
  bool any_ready_to_sleep_ = false;
};

inline bool InBounds(const WorldSettings& settings, const Body& body) {
  const Vector3& low = settings.bounds_min;
  const Vector3& high = settings.bounds_max;
  const DVec3& at = body.center;
  return at.x >= low.x && at.x <= high.x && at.y >= low.y && at.y <= high.y &&
         (settings.planar || (at.z >= low.z && at.z <= high.z));
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_WRITE_BACK_H_
