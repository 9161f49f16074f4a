// Pairs that are reported but not solved. They are tested where the step left
// them, and along the way there if they moved far enough to have crossed.
#ifndef PHYSD_CORE_COLLISION_SENSORS_H_
#define PHYSD_CORE_COLLISION_SENSORS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/collision/sweeps/path.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/worker_group.h"
#include "core/state/state.h"
#include "physd/events.h"

namespace physd::internal {

// The pair's least separation now, relative to b's centre of mass, if that is
// below `limit`.
std::optional<Separation> FindDeepest(const State& state,
                                      const Contact& contact, float limit);

// Where the pair is deepest or nearest now.
Touch DescribeOverlap(const State& state, const Contact& contact);

class SensorUpdater {
 public:
  void Run(State& state, const Paths& paths, WorkerGroup& workers);

 private:
  struct Change {
    enum Kind : uint8_t { kEntered, kLeft, kCrossed, kApart, kAsleep };
    uint64_t key() const { return uint64_t{contact} << 8 | kind; }

    uint32_t contact;
    Kind kind;
    Touch touch;
  };

  static void Update(State& state, const Paths& paths, uint32_t index,
                     std::vector<Change>& changes);
  static void Apply(State& state, const Change& change);

  PerWorker<std::vector<Change>> workers_;
  std::vector<Change> changes_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_SENSORS_H_
