#ifndef PHYSD_SERVER_HOSTING_MAILBOX_H_
#define PHYSD_SERVER_HOSTING_MAILBOX_H_

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "server/hosting/hosted_world.h"
#include "server/hosting/lease.h"
#include "server/scheduling/scheduler.h"

namespace physd::server {

// Owns a world, and gives it to one task at a time: a turn, in which it does
// the jobs that have been posted and then any step that is due.
//
// The world is claimed only once a turn is running, so a job that waits for a
// background thread does not hold up the world's ticks.
class Mailbox : public std::enable_shared_from_this<Mailbox> {
 public:
  enum class Cost { kSmall, kGrowsWithWorld, kLarge };

  struct Job {
    // Such jobs are done in order, and wait for a call's steps.
    bool ordered = false;
    // It is a client's write, which holds the lease until it is answered.
    bool renews_lease = false;
    // A write that nobody waits for until the next tick, whose turn can do it.
    bool lazy = false;
    // How many steps it asks for. If they are brief and the world is free, the
    // thread that posts it takes the turn.
    int steps = 0;
    Cost cost = Cost::kSmall;
    std::function<void(HostedWorld&)> run;
    // If there is one, a prompt thread calls it instead. If it returns false,
    // it has done nothing, and `run` goes to the background.
    std::function<bool(HostedWorld&)> attempt;
  };

  Mailbox(std::unique_ptr<HostedWorld> world, Lanes& lanes);

  uint64_t epoch() const { return world_->epoch(); }
  bool durable() const { return world_->durable(); }

  Lease& lease() { return *lease_; }

  // Sets the world's clock going.
  void Start();
  // Thread-safe, and never waits for the world.
  void Post(Job job);

 private:
  // What is known of the world between turns.
  struct Outlook {
    HostedWorld::NextStep next_step;
    bool large = false;
    bool writes_wait = false;
    bool ticking = false;
    int brief_steps = 0;
  };

  // The turns that a lane has been asked for.
  struct Requests {
    bool for_jobs = false;
    Time for_step = kNever;
  };

  Outlook Look() const;
  void PostRollBack(std::shared_ptr<const void> chain,
                    const absl::Status& failure, Done done);
  void Do(Job job, bool slow);
  void Turn(bool slow, std::unique_lock<std::mutex> lock);
  // These need the mutex.
  bool IsSlow(const Job& job) const;
  std::optional<Job> TakeJob(bool slow);
  bool WritesNeedTurn() const;
  void RequestTurns();
  void RequestJobTurn(bool slow);
  void RequestStepTurn(const HostedWorld::NextStep& step);

  const std::unique_ptr<HostedWorld> world_;
  // A write may be answered after the world has gone.
  const std::shared_ptr<Lease> lease_;
  Lanes& lanes_;

  std::mutex mutex_;
  bool in_turn_ = false;
  Outlook outlook_;
  // Those that are ordered.
  std::deque<Job> writes_;
  size_t lazy_writes_ = 0;
  // These two are indexed by whether they are for the background.
  std::array<std::deque<Job>, 2> reads_;
  std::array<Requests, 2> requests_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_MAILBOX_H_
