#ifndef PHYSD_SERVER_SCHEDULING_STEP_MEMORY_H_
#define PHYSD_SERVER_SCHEDULING_STEP_MEMORY_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "physd/executor.h"
#include "physd/world.h"
#include "server/base/memory_limit.h"
#include "server/scheduling/memory_budget.h"
#include "server/sim/command_log.h"
#include "server/sim/simulation.h"

namespace physd::server {

// Holds one world's steps to the daemon's memory. New pairs of colliders, which
// can multiply a world's size in one step, are reserved before they are made.
// Slower growth, such as that of its history, is measured afterwards.
class StepMemory {
 public:
  struct Outcome {
    // The step's wall time, if it was taken.
    std::optional<double> seconds;
    // If this is not OK, the world must stop.
    absl::Status status;
    // False if a step was given up or cut short, which no replay would repeat.
    bool replayable = true;
  };

  explicit StepMemory(MemoryBudget& budget) : budget_(budget) {}

  Outcome Step(Simulation& simulation, Executor& executor,
               CommandLog log = kNoLog);

 private:
  Outcome TryStep(Simulation& simulation, Executor& executor, CommandLog log);
  // `bytes` are for the pairs that take the world to `total`.
  absl::Status ReservePairs(size_t total, size_t bytes);
  absl::Status CheckGrowth(size_t bytes);
  void FollowPairs(const World& world);

  MemoryBudget& budget_;
  // Of the step under way.
  size_t world_bytes_ = 0;
  std::vector<Reservation> reservations_;
  // The most pairs that it has lately stepped with, and so has the memory for.
  size_t held_pairs_ = 0;
  // What its steps have added since the daemon came under pressure.
  size_t growth_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_STEP_MEMORY_H_
