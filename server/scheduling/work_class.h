// Decides which threads do each piece of work, by how long it should take.
// Every estimate and threshold for that is here, and nowhere else.
#ifndef PHYSD_SERVER_SCHEDULING_WORK_CLASS_H_
#define PHYSD_SERVER_SCHEDULING_WORK_CLASS_H_

#include <array>
#include <chrono>
#include <cstddef>
#include <optional>

#include "physd/world.h"
#include "server/scheduling/clock.h"
#include "server/sim/model.h"

namespace physd::server {

// A pool of threads. Tasks are never interrupted within a pool, so each pool
// has work of one length, and the kernel favours the earlier pools.
enum class Lane {
  // Short ticks, and jobs that are too short to make one late.
  kRealTime,
  // Ticks that fit their period, but that a small world could not wait for.
  kLongTicks,
  // Jobs that take up to a few ticks, such as a large batch or a save.
  kJobs,
  // Longer ones, such as loading a scene or building a terrain.
  kBulk,
  // The slow work of worlds that cannot keep up. Deadlines alone would favour
  // such a world, since it is always late.
  kOverrun,
};
inline constexpr std::array kLanes = {Lane::kRealTime, Lane::kLongTicks,
                                      Lane::kJobs, Lane::kBulk, Lane::kOverrun};

// The longest job that belongs in the lane.
Seconds TimeLimitOf(Lane lane);
Lane LaneFor(Seconds expected);

// Where a query goes that has run out of time in `lane`. One that holds its
// world for several ticks overruns by itself, and nothing bounds its length.
inline Lane LaneAfter(Lane lane) {
  return lane < Lane::kJobs ? Lane::kJobs : Lane::kOverrun;
}

// If so, it may as well be done by the thread that has it, gRPC's included.
inline bool IsShort(Seconds expected) {
  return LaneFor(expected) == Lane::kRealTime;
}

// See StepForecast for `peak`. `daemon_load` is the share of all threads that
// real-time worlds need.
Lane LaneForTick(Seconds expected, Seconds peak, double rate_hz,
                 double daemon_load);

// Whether a world cannot keep up. `tick` and `calls` are its shares of a thread
// for each. Calls that take less than the period may still make it drop ticks,
// since they hold it while they wait for a core.
bool IsOverrunning(double tick, double calls, bool dropping);

// A StepWorld call is served for this long at a time, with reads in between.
inline constexpr std::chrono::milliseconds kStepSlice(2);
Lane LaneForCalledSteps(Seconds each, int count);

// How many steps a call could take in about the time of passing them to another
// thread.
int BriefStepCount(const World& world, Seconds each);

// After this long, a turn takes no more jobs, so that a flood of them holds up
// neither the world's tick nor the thread.
inline constexpr std::chrono::milliseconds kLongestJobRun(1);

// A batch of up to this size costs less than waking a thread for it, so up to
// so many of them may wait for the next tick's turn.
inline constexpr size_t kMostLazyBytes = 4096;
inline constexpr size_t kMostLazyJobs = 8;

// For work whose length cannot be told in advance, and may be any.
inline constexpr Seconds kLongTime(1);
// To parse a request, or to apply it if it is a batch.
Seconds TimeToParse(size_t bytes);
// To make a world of a scene or a snapshot.
Seconds TimeToLoad(size_t bytes);
// To copy, hash, list or encode all of a world.
Seconds TimeToWalk(const Model& model);
// A single query cannot be interrupted, and may take this long.
Seconds TimeOfOneQuery(const World& world);

// Some jobs are slow without warning, such as a short query that meets a
// million triangles. One that overstays keeps its world's later jobs of that
// kind out of the real-time lane for a while, which bounds their share of it.
class LaneFloor {
 public:
  // The earliest lane in which such a job may run.
  Lane lane() const;
  void Note(Seconds expected, Seconds taken);

 private:
  std::optional<Time> until_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_WORK_CLASS_H_
