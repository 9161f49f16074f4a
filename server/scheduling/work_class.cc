#include "server/scheduling/work_class.h"

#include <algorithm>

#include "server/sim/footprint.h"

namespace physd::server {
namespace {

// Of one thread.
constexpr double kLargeShare = 0.25;

}  // namespace

Seconds TimeLimitOf(Lane lane) {
  if (lane < Lane::kJobs) return Seconds(0.002);
  return lane == Lane::kJobs ? Seconds(0.05) : Seconds::max();
}

Lane LaneFor(Seconds expected) {
  if (expected <= TimeLimitOf(Lane::kRealTime)) return Lane::kRealTime;
  return expected <= TimeLimitOf(Lane::kJobs) ? Lane::kJobs : Lane::kBulk;
}

Lane LaneForTick(Seconds expected, Seconds peak, double rate_hz,
                 double daemon_load) {
  // A 60 Hz room may wait for one such tick on each thread, and must still have
  // time for its own tick, for other rooms' and for sending.
  constexpr Seconds kLongestRealTimeTick(0.004);
  // A longer tick would make any 60 Hz world late that had to wait for it.
  constexpr Seconds kLongestLongTick(0.012);
  // Worlds may outgrow the daemon together, though each would keep up alone.
  // Those that take a large share of a thread then make way for the rest.
  constexpr double kFullLoad = 0.85;
  const bool full = daemon_load > kFullLoad;
  const Seconds longest = std::max(expected, peak);
  if (expected.count() * rate_hz > (full ? kLargeShare : 1))
    return Lane::kOverrun;
  if (longest <= kLongestRealTimeTick) return Lane::kRealTime;
  if (full) return Lane::kOverrun;
  return longest <= kLongestLongTick ? Lane::kLongTicks
                                     : std::max(LaneFor(expected), Lane::kJobs);
}

bool IsOverrunning(double tick, double calls, bool dropping) {
  return tick + calls > 1 || (dropping && calls > kLargeShare);
}

Lane LaneForCalledSteps(Seconds each, int count) {
  return IsShort(each * count) ? Lane::kRealTime
                               : std::max(LaneFor(each), Lane::kJobs);
}

int BriefStepCount(const World& world, Seconds each) {
  constexpr Seconds kHandOverTime(100e-6);
  constexpr Seconds kLeastStepTime(1e-6);
  // The world is so small that no edit can make the forecast wrong by much.
  constexpr int kMostItems = 200;
  if (ItemCount(world) > kMostItems) return 0;
  return static_cast<int>(kHandOverTime / std::max(each, kLeastStepTime));
}

Seconds TimeToParse(size_t bytes) { return Seconds(8e-9) * bytes; }

// A few bytes can ask for a shape at many scales, so no load counts as short.
Seconds TimeToLoad(size_t bytes) {
  return 2 * TimeLimitOf(Lane::kRealTime) + Seconds(64e-9) * bytes;
}

Seconds TimeToWalk(const Model& model) {
  return Seconds(2e-6) * ItemCount(model.world()) +
         TimeToParse(model.shape_cache().largest_source_bytes());
}

// Most queries meet few colliders, so this alone sends none to the bulk lane.
Seconds TimeOfOneQuery(const World& world) {
  return std::min(Seconds(100e-9) * world.collider_count(),
                  TimeLimitOf(Lane::kJobs));
}

Lane LaneFloor::lane() const {
  return until_ && Clock::now() < *until_ ? Lane::kJobs : Lane::kRealTime;
}

void LaneFloor::Note(Seconds expected, Seconds taken) {
  constexpr int kBanOverOverstay = 10;
  constexpr Seconds kLongestBan(5);
  if (IsShort(expected) && !IsShort(taken))
    until_ = std::max(until_.value_or(Time()),
                      After(std::min(kBanOverOverstay * taken, kLongestBan)));
}

}  // namespace physd::server
