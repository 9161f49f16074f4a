#include "server/hosting/mailbox.h"

#include <chrono>
#include <optional>
#include <utility>

#include "server/base/prefetch.h"
#include "server/scheduling/scheduler.h"

namespace physd::server {

Mailbox::Mailbox(std::unique_ptr<HostedWorld> world, Lanes& lanes)
    : world_(std::move(world)),
      lease_(std::make_shared<Lease>(options().lease)),
      lanes_(lanes),
      schedule_(world_->EndTurn()) {
  jobs_.conditions() = schedule_.jobs;
}

void Mailbox::Start() {
  world_->journal().set_on_failure(
      [weak = weak_from_this()](
          std::shared_ptr<const StoreWriter::Chain> failed,
          const absl::Status& failure, const Done& done) {
        const std::shared_ptr<Mailbox> self = weak.lock();
        if (self == nullptr) return done(failure);
        self->PostRollBack(std::move(failed), failure, done);
      });
  const Lock lock(mutex_);
  RequestTurns();
}

void Mailbox::PostRollBack(std::shared_ptr<const StoreWriter::Chain> failed,
                           const absl::Status& failure, Done done) {
  constexpr std::chrono::milliseconds kRetryPeriod(500);
  const auto retry = [weak = weak_from_this(), failed, failure] {
    if (const std::shared_ptr<Mailbox> self = weak.lock())
      self->PostRollBack(failed, failure,
                         [](const absl::Status& /*status*/) {});
  };
  Post({.activity = Activity::kStore, .expected = kLongTime},
       [=, this, done = std::move(done)](HostedWorld& world) {
         const Time again = Clock::now() + kRetryPeriod;
         if (!world.RollBack(*failed, failure))
           lanes_[Lane::kRealTime].Run(again, again, retry);
         done(failure);
       });
}

void Mailbox::Prefetch() const {
  PrefetchWhole(*this);
  PrefetchWhole(*world_);
}

void Mailbox::Post(Job job) {
  Lock lock(mutex_);
  const bool brief = job.traits.steps > 0 &&
                     job.traits.steps <= schedule_.brief_steps && jobs_.clear();
  const std::optional<Lane> here = brief ? Lane::kRealTime : job.traits.poster;
  jobs_.Push(std::move(job));
  here ? Turn(*here, std::move(lock)) : RequestTurns();
}

void Mailbox::Post(const JobTraits& traits,
                   std::function<void(HostedWorld&)> run) {
  Post({traits, [run = std::move(run)](HostedWorld& world, Lane /*lane*/) {
          run(world);
          return std::optional<Retry>();
        }});
}

// A turn that finds another under way leaves its work to be asked for again.
void Mailbox::Turn(Lane lane, Lock lock) {
  if (std::exchange(in_turn_, true)) return;
  lock.unlock();
  // These threads also load worlds, which must not be charged to this one.
  if (lane != Lane::kRealTime) TakeUnchargedTime();
  world_->BeginTurn();
  for (const Time end = Clock::now() + kLongestJobRun;
       DoNextJob(lane) && Clock::now() < end;) {
  }
  if (world_->next_step().lane <= lane) world_->Advance(lanes_[lane]);
  const HostedWorld::Schedule schedule = world_->EndTurn();
  lock.lock();
  schedule_ = schedule;
  jobs_.conditions() = schedule.jobs;
  in_turn_ = false;
  RequestTurns();
}

bool Mailbox::DoNextJob(Lane lane) {
  Lock lock(mutex_);
  jobs_.conditions().writes_wait = world_->steps().active();
  std::optional<Job> job = jobs_.Take(lane);
  lock.unlock();
  if (!job) return false;
  const Seconds before = meter().in(Place::kTurn);
  std::optional<Retry> retry;
  {
    const CostScope cost(meter(), job->traits.activity);
    retry = job->run(*world_, lane);
    // Freeing a request may take as long as applying it, and may post other
    // jobs.
    if (!retry) job->run = nullptr;
  }
  lock.lock();
  jobs_.NoteLength(job->traits, meter().in(Place::kTurn)-before);
  if (retry && retry->preparation) {
    jobs_.Hold(job->traits);
    Prepare(*std::move(job), *std::move(retry));
  } else if (retry) {
    job->traits.least_lane = LaneAfter(lane);
    jobs_.PutBack(*std::move(job));
  }
  return true;
}

void Mailbox::Prepare(Job job, Retry retry) {
  const Lane lane = jobs_.LaneOf(
      {.activity = job.traits.activity, .expected = retry.expected});
  lanes_[lane].RunSoon([self = shared_from_this(),
                        waiting = std::make_shared<Job>(std::move(job)),
                        prepare = std::move(retry.preparation)] {
    {
      const CostScope cost(self->meter(), waiting->traits.activity,
                           Place::kBackground);
      prepare();
    }
    const Lock lock(self->mutex_);
    self->jobs_.PutBack(std::move(*waiting));
    self->RequestTurns();
  });
}

void Mailbox::RequestTurns() {
  if (in_turn_) return;
  for (const Lane lane : kLanes) {
    if (jobs_.NeedsTurn(lane)) RequestJobTurn(lane);
  }
  RequestTimedTurn(schedule_.next_step);
  const Time update = schedule_.next_update;
  if (update < schedule_.next_step.release)
    RequestTimedTurn({update, update + Scheduler::kCallDeadline});
}

void Mailbox::RequestJobTurn(Lane lane) {
  if (std::exchange(RequestsOf(lane).for_jobs, true)) return;
  lanes_[lane].RunSoon([self = shared_from_this(), lane] {
    Lock lock(self->mutex_);
    self->RequestsOf(lane).for_jobs = false;
    self->Turn(lane, std::move(lock));
  });
}

// A request cannot be taken back. One that is no longer needed finds no step
// due.
void Mailbox::RequestTimedTurn(const NextStep& step) {
  if (step.release >= RequestsOf(step.lane).timed) return;
  RequestsOf(step.lane).timed = step.release;
  lanes_[step.lane].Run(
      step.release, step.deadline,
      [weak = weak_from_this(), step] {
        const std::shared_ptr<Mailbox> self = weak.lock();
        if (self == nullptr) return;
        Lock lock(self->mutex_);
        Time& requested = self->RequestsOf(step.lane).timed;
        if (requested == step.release) requested = kNever;
        self->Turn(step.lane, std::move(lock));
      },
      step.length);
}

}  // namespace physd::server
