#include <future>
#include <latch>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "server/scheduling/scheduler.h"
#include "server/scheduling/tick_clock.h"

namespace physd::server {
namespace {

using std::chrono::hours;
using std::chrono::milliseconds;

TEST(Scheduler, RunsTheEarliestDeadlineFirst) {
  std::latch queued(1);
  std::latch done(3);
  std::vector<int> order;
  Scheduler scheduler(1, 0);
  const Time now = Clock::now();
  scheduler.Run(now, now, [&] { queued.wait(); });
  for (const int deadline : {3, 1, 2}) {
    scheduler.Run(now, now + hours(deadline), [&, deadline] {
      order.push_back(deadline);
      done.count_down();
    });
  }
  queued.count_down();
  done.wait();
  EXPECT_THAT(order, testing::ElementsAre(1, 2, 3));
}

TEST(Scheduler, KeepsTimeWhileAThreadIsBusy) {
  std::promise<Time> ran;
  std::latch finished(1);
  Scheduler scheduler(2, 0);
  const Time now = Clock::now();
  const Time release = now + milliseconds(20);
  scheduler.Run(now + hours(1), kNever, [] { FAIL() << "ran early"; });
  scheduler.Run(now + milliseconds(5), kNever, [&] { finished.wait(); });
  scheduler.Run(release, kNever, [&] { ran.set_value(Clock::now()); });
  EXPECT_GE(ran.get_future().get(), release);
  finished.count_down();
}

TEST(Scheduler, AChoreWaitsOnlyForTasksThatWillBeOverInTime) {
  std::latch queued(1);
  std::latch done(1);
  std::vector<std::string> order;
  const auto note = [&](const char* name) {
    return [&order, name] { order.emplace_back(name); };
  };
  Scheduler scheduler(1, 0);
  const Time now = Clock::now();
  scheduler.Defer(now + hours(1), note("from another thread"));
  scheduler.Run(now, now, [&] {
    queued.wait();
    scheduler.Defer(now + hours(1), note("chore"));
    scheduler.Defer(now, note("overdue"));
  });
  scheduler.Run(now, now + hours(1), note("short"), milliseconds(1));
  scheduler.Run(now, now + hours(2), note("long"), hours(2));
  scheduler.Run(now, now + hours(3), [&] {
    scheduler.Defer(now + hours(1), [&] { done.count_down(); });
  });
  queued.count_down();
  done.wait();
  EXPECT_THAT(order, testing::ElementsAre("from another thread", "overdue",
                                          "short", "chore", "long"));
}

TEST(TickClock, DoesNotDrift) {
  const Time start = Time(hours(24 * 400) + milliseconds(1));
  for (const int rate : {1, 60, 144, 10'000}) {
    TickClock clock(rate, start);
    EXPECT_EQ(clock.DueCount(start), 0);
    EXPECT_EQ(clock.DueCount(clock.DueTime()), 1);
    const Time later = clock.DueTime() + hours(1000) + Clock::duration(50'000);
    clock.Advance(uint64_t{3'600'000} * rate);
    EXPECT_EQ(clock.DueCount(later), 1) << rate;
  }
}

TEST(TickClock, CatchesUpATenthOfASecondAndDropsTheRest) {
  const Time start = Time(hours(1) + milliseconds(1));
  TickClock clock(100, start);
  EXPECT_EQ(clock.DropLateTicks(start + milliseconds(100)), 0);
  EXPECT_EQ(clock.DropLateTicks(start + milliseconds(1000)), 90);
  EXPECT_EQ(clock.DueCount(start + milliseconds(1000)), 10);
}

}  // namespace
}  // namespace physd::server
