#include "server/hosting/mailbox.h"

#include <utility>

namespace physd::server {
namespace {

// After this long, a turn takes no more jobs, so that a flood of them holds up
// neither the world's tick nor the thread.
constexpr std::chrono::milliseconds kLongestJobRun(1);

// So many take much less than that.
constexpr size_t kMostLazyWrites = 8;

Mailbox::Job PopJob(std::deque<Mailbox::Job>& jobs) {
  Mailbox::Job job = std::move(jobs.front());
  jobs.pop_front();
  return job;
}

}  // namespace

Mailbox::Mailbox(std::unique_ptr<HostedWorld> world, Lanes& lanes)
    : world_(std::move(world)),
      lease_(std::make_shared<Lease>(world_->lease())),
      lanes_(lanes),
      outlook_(Look()) {}

void Mailbox::Start() {
  world_->TakeCensus();
  if (world_->durable()) {
    world_->keeper().set_on_failure(
        [weak = weak_from_this()](std::shared_ptr<const void> chain,
                                  const absl::Status& failure,
                                  const Done& done) {
          const std::shared_ptr<Mailbox> self = weak.lock();
          if (self == nullptr) return done(failure);
          self->PostRollBack(std::move(chain), failure, done);
        });
  }
  const std::lock_guard lock(mutex_);
  RequestTurns();
}

void Mailbox::PostRollBack(std::shared_ptr<const void> chain,
                           const absl::Status& failure, Done done) {
  constexpr std::chrono::milliseconds kRetryPeriod(500);
  const auto retry = [weak = weak_from_this(), chain, failure] {
    if (const std::shared_ptr<Mailbox> self = weak.lock())
      self->PostRollBack(chain, failure, [](const absl::Status& /*status*/) {});
  };
  Post({.cost = Cost::kLarge,
        .run = [=, this, done = std::move(done)](HostedWorld& world) {
          const Time again = Clock::now() + kRetryPeriod;
          if (!world.RollBack(chain.get(), failure))
            lanes_.prompt.Run(again, again, retry);
          done(failure);
        }});
}

void Mailbox::Post(Job job) {
  job.renews_lease &= lease_->exists();
  if (job.renews_lease) lease_->BeginWrite();
  std::unique_lock lock(mutex_);
  const bool brief = job.steps > 0 && job.steps <= outlook_.brief_steps &&
                     writes_.empty() && reads_[0].empty();
  lazy_writes_ += job.lazy ? 1 : 0;
  (job.ordered ? writes_ : reads_[IsSlow(job)]).push_back(std::move(job));
  brief ? Turn(false, std::move(lock)) : RequestTurns();
}

Mailbox::Outlook Mailbox::Look() const {
  return {world_->next_step(), world_->large(), world_->stepping_for_call(),
          world_->ticking(), world_->brief_steps()};
}

void Mailbox::Do(Job job, bool slow) {
  if (slow || !job.attempt) {
    job.run(*world_);
    if (job.renews_lease)
      world_->WhenAnswered([lease = lease_] { lease->EndWrite(); });
    return;
  }
  if (job.attempt(*world_)) return;
  job.cost = Cost::kLarge;
  const std::lock_guard lock(mutex_);
  (job.ordered ? writes_ : reads_[1]).push_front(std::move(job));
}

// A turn that finds another under way leaves its work to be asked for again.
void Mailbox::Turn(bool slow, std::unique_lock<std::mutex> lock) {
  if (std::exchange(in_turn_, true)) return;
  lock.unlock();
  world_->SkipIdleTicks();
  const Time end = Clock::now() + kLongestJobRun;
  do {
    lock.lock();
    outlook_.writes_wait = world_->stepping_for_call();
    std::optional<Job> job = TakeJob(slow);
    lock.unlock();
    if (!job) break;
    Do(*std::move(job), slow);
  } while (Clock::now() < end);
  if (slow || !world_->next_step().slow) world_->Advance(lanes_.For(slow));
  world_->TakeCensus();
  const Outlook outlook = Look();
  lock.lock();
  outlook_ = outlook;
  in_turn_ = false;
  RequestTurns();
}

bool Mailbox::IsSlow(const Job& job) const {
  return job.cost == Cost::kLarge ||
         (job.cost == Cost::kGrowsWithWorld && outlook_.large);
}

// Writes go first, so a read sees what was sent before it if it can.
std::optional<Mailbox::Job> Mailbox::TakeJob(bool slow) {
  if (!writes_.empty() && !outlook_.writes_wait &&
      (slow || !IsSlow(writes_.front()))) {
    lazy_writes_ -= writes_.front().lazy ? 1 : 0;
    return PopJob(writes_);
  }
  if (slow && !reads_[1].empty()) return PopJob(reads_[1]);
  if (!reads_[0].empty()) return PopJob(reads_[0]);
  return std::nullopt;
}

bool Mailbox::WritesNeedTurn() const {
  if (writes_.empty() || outlook_.writes_wait) return false;
  return !outlook_.ticking || lazy_writes_ < writes_.size() ||
         lazy_writes_ > kMostLazyWrites;
}

void Mailbox::RequestTurns() {
  if (in_turn_) return;
  if (WritesNeedTurn()) {
    RequestJobTurn(IsSlow(writes_.front()));
  }
  for (const bool slow : {false, true}) {
    if (!reads_[slow].empty()) RequestJobTurn(slow);
  }
  RequestStepTurn(outlook_.next_step);
}

void Mailbox::RequestJobTurn(bool slow) {
  if (std::exchange(requests_[slow].for_jobs, true)) return;
  lanes_.For(slow).RunSoon([self = shared_from_this(), slow] {
    std::unique_lock lock(self->mutex_);
    self->requests_[slow].for_jobs = false;
    self->Turn(slow, std::move(lock));
  });
}

// A request cannot be taken back. One that is no longer needed finds no step
// due.
void Mailbox::RequestStepTurn(const HostedWorld::NextStep& step) {
  if (step.release >= requests_[step.slow].for_step) return;
  requests_[step.slow].for_step = step.release;
  lanes_.For(step.slow).Run(
      step.release, step.deadline,
      [weak = weak_from_this(), step] {
        const std::shared_ptr<Mailbox> self = weak.lock();
        if (self == nullptr) return;
        std::unique_lock lock(self->mutex_);
        Time& requested = self->requests_[step.slow].for_step;
        if (requested == step.release) requested = kNever;
        self->Turn(step.slow, std::move(lock));
      },
      step.length);
}

}  // namespace physd::server
