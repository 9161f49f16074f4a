#include "server/scheduling/scheduler.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "server/scheduling/cost_meter.h"

namespace physd::server {
namespace {

// An idle processor takes up to this long to wake. A thread sets its alarm that
// much early, and polls for whatever is left.
constexpr std::chrono::microseconds kWakingTime(80);

// Tasks are left to one thread if they take under this share of the time to
// their deadline. Call that share of the time a brief span.
constexpr double kBriefShare = 0.125;
// A standby thread wakes this many spans after the tasks are released, in case
// one of them has run long.
constexpr double kStandbySpans = 2;
// The span shrinks as the deadline nears, so that thread's alarm may later be
// more spans away. It still counts as standing by up to this many.
constexpr double kMostStandbySpans = 3;

thread_local const Scheduler* thread_owner = nullptr;
thread_local std::vector<Scheduler::Task> deferred_tasks;
thread_local Time deferred_due = kNever;
// The expected length of the task that this thread is running, if it is known.
thread_local Seconds running_task_length = Seconds::max();

// Whether the tasks, and `more`, are over within `most`.
template <typename Entries>
bool AreOverWithin(Seconds most, const Entries& entries, Seconds more = {}) {
  // No task is shorter, which also bounds this loop.
  constexpr Seconds kLeastLength(20e-6);
  most -= more;
  for (const auto& [time, entry] : entries) {
    most -= std::max(entry.length, kLeastLength);
    if (most < Seconds(0)) return false;
  }
  return true;
}

void RunDeferred() {
  deferred_due = kNever;
  for (const Scheduler::Task& task : std::exchange(deferred_tasks, {})) task();
}

}  // namespace

Scheduler::Scheduler(int threads, int niceness, const char* name)
    : thread_count_(threads) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this, niceness] { Work(niceness); });
    pthread_setname_np(threads_.back().native_handle(), name);
  }
}

void Scheduler::Run(Time release, Time deadline, Task task, Seconds length) {
  const std::lock_guard lock(mutex_);
  if (release <= Clock::now()) {
    ready_.emplace(deadline, Entry{deadline, length, std::move(task)});
    if (thread_owner != this || !CanWorkAlone()) WakeOne();
  } else {
    timers_.emplace(release, Entry{deadline, length, std::move(task)});
    if (thread_owner != this && NeedsAlarm()) WakeOne();
  }
  UpdateNextDue();
}

void Scheduler::Defer(Time latest, Task task) {
  if (thread_owner != this || latest <= Clock::now()) return task();
  deferred_tasks.push_back(std::move(task));
  deferred_due = std::min(deferred_due, latest);
}

bool Scheduler::IsOthersThread() const {
  return thread_owner != nullptr && thread_owner != this;
}

void Scheduler::RunSoon(Task task) {
  const Time now = Clock::now();
  Run(now, now + kCallDeadline, std::move(task));
}

void Scheduler::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    while (!sleepers_.empty()) WakeOne();
  }
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

void Scheduler::Post(Task task) {
  task = CostScope::Share(std::move(task));
  const std::lock_guard lock(mutex_);
  // The oldest requests are for steps that have ended.
  if (std::ssize(help_wanted_) >= thread_count_) help_wanted_.pop_front();
  help_wanted_.push_back(std::move(task));
  WakeOne();
}

bool Scheduler::ShouldYield() const {
  const Time due = next_due_.load(std::memory_order_relaxed);
  return due != kNever && idle_count_.load(std::memory_order_relaxed) == 0 &&
         due <= Clock::now();
}

void Scheduler::Work(int niceness) {
  thread_owner = this;
  // On Linux both apply to this thread alone. The default slack is 50 us.
  prctl(PR_SET_TIMERSLACK, 1);
  std::ignore = nice(niceness);
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    Task task = TakeTask();
    if (task == nullptr) {
      Sleep(lock);
      continue;
    }
    if (!CanWorkAlone() || !help_wanted_.empty() || NeedsAlarm()) WakeOne();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
  }
}

Scheduler::Task Scheduler::TakeTask() {
  const Time now = Clock::now();
  while (!timers_.empty() && timers_.begin()->first <= now) {
    Entry entry = std::move(timers_.extract(timers_.begin()).mapped());
    ready_.emplace(entry.deadline, std::move(entry));
  }
  Task task;
  running_task_length = Seconds::max();
  if (!deferred_tasks.empty() &&
      (ready_.empty() || ready_.begin()->second.length > deferred_due - now)) {
    task = RunDeferred;
  } else if (!ready_.empty()) {
    running_task_length = ready_.begin()->second.length;
    task = std::move(ready_.extract(ready_.begin()).mapped().task);
  } else if (!help_wanted_.empty()) {
    task = std::move(help_wanted_.back());
    help_wanted_.pop_back();
  }
  UpdateNextDue();
  return task;
}

void Scheduler::Sleep(std::unique_lock<std::mutex>& lock) {
  Sleeper self = {NeedsAlarm() ? timers_.begin()->first : StandbyAlarm()};
  sleepers_.push_back(&self);
  ++idle_count_;
  if (self.alarm == kNever) {
    self.wake.wait(lock);
  } else {
    self.wake.wait_until(lock, self.alarm - kWakingTime);
  }
  --idle_count_;
  std::erase(sleepers_, &self);
}

// Picks the one whose alarm matters least and, of those, the last to have run,
// whose caches are warm. It will wake the next, if there is more to do.
void Scheduler::WakeOne() {
  if (sleepers_.empty()) return;
  Sleeper* const chosen =
      std::ranges::max(std::views::reverse(sleepers_), {}, &Sleeper::alarm);
  chosen->wake.notify_one();
  std::erase(sleepers_, chosen);
}

bool Scheduler::NeedsAlarm() const {
  return !timers_.empty() &&
         std::ranges::none_of(sleepers_, [this](const Sleeper* sleeper) {
           return sleeper->alarm <= timers_.begin()->first;
         });
}

bool Scheduler::CanWorkAlone() const {
  if (ready_.empty()) return true;
  const Time now = Clock::now();
  const Seconds brief = kBriefShare * Seconds(ready_.begin()->first - now);
  return AreOverWithin(brief, ready_, running_task_length) &&
         std::ranges::any_of(sleepers_, [&](const Sleeper* sleeper) {
           return sleeper->alarm != kNever &&
                  sleeper->alarm - now <= kMostStandbySpans * brief;
         });
}

Time Scheduler::StandbyAlarm() const {
  if (timers_.empty()) return kNever;
  const auto& [release, first] = *timers_.begin();
  const std::ranges::subrange due(timers_.begin(),
                                  timers_.upper_bound(release));
  const Seconds brief = kBriefShare * Seconds(first.deadline - release);
  if (due.next().empty() || !AreOverWithin(brief, due)) return kNever;
  const Time alarm = release + std::chrono::duration_cast<Clock::duration>(
                                   kStandbySpans * brief);
  const bool taken = std::ranges::any_of(
      sleepers_,
      [&](const Sleeper* sleeper) { return sleeper->alarm == alarm; });
  return taken ? kNever : alarm;
}

void Scheduler::UpdateNextDue() {
  next_due_.store(!ready_.empty()   ? Time::min()
                  : timers_.empty() ? kNever
                                    : timers_.begin()->first,
                  std::memory_order_relaxed);
}

}  // namespace physd::server
