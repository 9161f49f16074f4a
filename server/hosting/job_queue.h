#ifndef PHYSD_SERVER_HOSTING_JOB_QUEUE_H_
#define PHYSD_SERVER_HOSTING_JOB_QUEUE_H_

#include <array>
#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <optional>

#include "absl/functional/any_invocable.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/work_class.h"

namespace physd::server {

class HostedWorld;

// How a job is to be scheduled.
struct JobTraits {
  // Its time is charged to this.
  Activity activity = Activity::kQuery;
  // Such jobs are done in order, and wait for a call's steps.
  bool ordered = false;
  // The stream that sent an ordered job, if any. While one of its jobs is being
  // prepared, the stream's later ones wait, and all others go ahead.
  const void* stream = nullptr;
  // Nobody waits for it until the next tick, whose turn can do it.
  bool lazy = false;
  // How many steps it asks for. If they are brief and the world is free, the
  // thread that posts it takes the turn.
  int steps = 0;
  // How long it should take, and whether it also goes over the whole world.
  Seconds expected{};
  bool walks_world = false;
  // It runs in this lane or a slower one, however short it seems.
  Lane least_lane = Lane::kRealTime;
  // The thread that posts it is of this lane, and takes the turn if the world
  // is free.
  std::optional<Lane> poster;
};

// A job's answer if it has changed nothing, and is to be run again.
struct Retry {
  // Work that needs no world, such as building a shape. Another thread does it
  // first, while the world goes on. With none, it is the job itself that needs
  // a slower lane.
  std::function<void()> preparation;
  // How long the preparation should take.
  Seconds expected{};
};

struct Job {
  JobTraits traits;
  // It is told which lane it is in.
  absl::AnyInvocable<std::optional<Retry>(HostedWorld&, Lane)> run;
};

// The state of a world, as far as it decides when and where its jobs run.
struct JobConditions {
  // See TimeToWalk.
  Seconds walk_time{};
  bool overrunning = false;
  // It is taking steps for a call.
  bool writes_wait = false;
  // The lane of its next tick, if it is ticking.
  std::optional<Lane> next_tick;
};

// The jobs that wait for one world, and the lane that each needs. A turn may
// take jobs of its own lane or of an earlier one. It is not thread-safe.
class JobQueue {
 public:
  JobConditions& conditions() { return conditions_; }
  Lane LaneOf(const JobTraits& traits) const;
  // Whether a turn in the real-time lane would come to a new job first.
  bool clear() const { return ordered_.empty() && reads_[0].empty(); }
  bool NeedsTurn(Lane lane) const;

  void Push(Job job);
  std::optional<Job> Take(Lane lane);
  void NoteLength(const JobTraits& traits, Seconds taken);

  // A job that was taken is being prepared.
  void Hold(const JobTraits& traits);
  // A job that was taken goes first again, with any that it held back.
  void PutBack(Job job);

 private:
  Seconds TimeOf(const JobTraits& traits) const;
  std::list<Job>& ReadsOf(Lane lane) {
    return reads_[static_cast<size_t>(lane)];
  }

  JobConditions conditions_;
  std::array<LaneFloor, kActivityCount> floors_;
  std::list<Job> ordered_;
  // The others, by lane.
  std::array<std::list<Job>, kLanes.size()> reads_;
  // By the stream whose earlier job is being prepared.
  std::map<const void*, std::list<Job>> held_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_JOB_QUEUE_H_
