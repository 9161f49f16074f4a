#ifndef PHYSD_SERVER_SCHEDULING_SCHEDULER_H_
#define PHYSD_SERVER_SCHEDULING_SCHEDULER_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "physd/executor.h"
#include "server/scheduling/clock.h"

namespace physd::server {

// A pool that runs, of the tasks whose time has come, the one with the earliest
// deadline. Threads with nothing to do help with large steps, and leave them
// when a task is due. While any thread sleeps, one is set to wake no later than
// the next release, so a tick usually costs a single wake-up.
//
// A few short tasks are left to one thread, which then warms its caches once
// and sends their frames together. Another thread stands by: it wakes a little
// later, and takes over what is left if one of them has run long.
class Scheduler final : public Executor {
 public:
  using Task = std::function<void()>;

  // The deadline of work that a client is waiting for. It goes before a tick
  // that has longer to spare, so a flood of calls leaves every tick this long.
  static constexpr std::chrono::milliseconds kCallDeadline{8};

  // `niceness` is added to that of the process. Tools such as top show `name`.
  Scheduler(int threads, int niceness, const char* name = "scheduler");
  ~Scheduler() override { Stop(); }

  // Tasks with equal deadlines run in the order in which they became due. A
  // task that sets one for later must be about to end, since its own thread is
  // counted on to keep the time. `length` is how long it should take.
  void Run(Time release, Time deadline, Task task,
           Seconds length = Seconds::max());

  // From one of its tasks, this thread does `task` after the tasks that are
  // due and will be over by `latest`. Sending pushes the engine's code out of
  // the caches, so it is cheaper in runs. Any other thread does it at once.
  void Defer(Time latest, Task task);
  // Whether the calling thread belongs to another scheduler than this.
  bool IsOthersThread() const;
  // For work that a client is waiting for.
  void RunSoon(Task task);

  // Waits for the running tasks. No other will run.
  void Stop();

  int helper_count() const override { return thread_count_ - 1; }
  void Post(Task task) override;
  bool ShouldYield() const override;

 private:
  struct Entry {
    Time deadline;
    Seconds length;
    Task task;
  };

  struct Sleeper {
    Time alarm;
    std::condition_variable wake;
  };

  using Entries = std::multimap<Time, Entry>;

  void Work(int niceness);
  // These need the mutex.
  Task TakeTask();
  void Sleep(std::unique_lock<std::mutex>& lock);
  void WakeOne();
  // Whether the next release would pass with no sleeper's alarm going off.
  bool NeedsAlarm() const;
  // Whether the calling thread can do all that is ready, after its present
  // task.
  bool CanWorkAlone() const;
  // When a thread should wake to stand by for the next release, or kNever.
  Time StandbyAlarm() const;
  void UpdateNextDue();

  const int thread_count_;
  std::mutex mutex_;
  // By release time, and by deadline.
  Entries timers_;
  Entries ready_;
  std::deque<Task> help_wanted_;
  // Those that have not been woken.
  std::vector<Sleeper*> sleepers_;
  bool stopping_ = false;
  // Written under the mutex, and read without it by ShouldYield.
  std::atomic<int> idle_count_ = 0;
  std::atomic<Time> next_due_ = kNever;
  std::vector<std::thread> threads_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_SCHEDULER_H_
