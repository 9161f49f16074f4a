#ifndef PHYSD_SERVER_HOSTING_MAILBOX_H_
#define PHYSD_SERVER_HOSTING_MAILBOX_H_

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>

#include "absl/status/status.h"
#include "server/durability/store_writer.h"
#include "server/hosting/hosted_world.h"
#include "server/hosting/job_queue.h"
#include "server/hosting/lease.h"
#include "server/hosting/next_step.h"
#include "server/hosting/world_options.h"
#include "server/hosting/world_summary.h"
#include "server/scheduling/call.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/lanes.h"
#include "server/scheduling/work_class.h"

namespace physd::server {

// Owns a world, and gives it to one task at a time: a turn, in which it does
// the jobs that have been posted and then any step that is due.
//
// The world is claimed only once a turn is running, so a job that waits for a
// thread of a slow lane does not hold up the world's ticks.
class Mailbox : public std::enable_shared_from_this<Mailbox> {
 public:
  Mailbox(std::unique_ptr<HostedWorld> world, Lanes& lanes);

  // All of this is thread-safe, and never waits for the world.
  const WorldOptions& options() const { return world_->options(); }
  const WorldSummary& summary() const { return world_->summary(); }
  CostMeter& meter() const { return *world_->meter(); }
  // A write may be answered after the world has gone.
  const std::shared_ptr<Lease>& lease() const { return lease_; }

  // Speeds up a turn that this thread is about to take.
  void Prefetch() const;

  // Sets the world's clock going.
  void Start();
  void Post(Job job);
  // For a job that is never run again.
  void Post(const JobTraits& traits, std::function<void(HostedWorld&)> run);

 private:
  using Lock = std::unique_lock<std::mutex>;

  // The turns that a lane has been asked for.
  struct Requests {
    bool for_jobs = false;
    Time timed = kNever;
  };

  void Turn(Lane lane, Lock lock);
  // Returns false if there was none for this lane.
  bool DoNextJob(Lane lane);
  void Prepare(Job job, Retry retry);
  void PostRollBack(std::shared_ptr<const StoreWriter::Chain> failed,
                    const absl::Status& failure, Done done);

  // These need the mutex.
  void RequestTurns();
  void RequestJobTurn(Lane lane);
  void RequestTimedTurn(const NextStep& step);
  Requests& RequestsOf(Lane lane) {
    return requests_[static_cast<size_t>(lane)];
  }

  const std::unique_ptr<HostedWorld> world_;
  const std::shared_ptr<Lease> lease_;
  Lanes& lanes_;

  std::mutex mutex_;
  bool in_turn_ = false;
  HostedWorld::Schedule schedule_;
  JobQueue jobs_;
  std::array<Requests, kLanes.size()> requests_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_MAILBOX_H_
