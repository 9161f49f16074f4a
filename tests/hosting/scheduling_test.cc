#include <future>
#include <latch>
#include <map>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "server/scheduling/admission.h"
#include "server/scheduling/scheduler.h"
#include "server/scheduling/tick_clock.h"
#include "server/scheduling/tick_phases.h"
#include "server/scheduling/work_class.h"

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

TEST(Scheduler, AThreadStandsByForShortTasksOfWhichOneRunsLong) {
  std::latch all_running(2);
  std::latch done(2);
  Scheduler scheduler(2, 0);
  const Time release = Clock::now() + milliseconds(30);
  for (int i = 0; i < 2; ++i) {
    const auto task = [&] {
      all_running.arrive_and_wait();
      done.count_down();
    };
    scheduler.Run(release, release + milliseconds(100), task, Seconds(1e-4));
  }
  // A thread sets its alarm as it goes back to sleep.
  for (int i = 0; i < 4; ++i) scheduler.RunSoon([] {});
  done.wait();
  EXPECT_GE(Clock::now(), release);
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

TEST(Scheduler, ADeferredTaskWaitsOnlyForTasksThatWillBeOverInTime) {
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
    scheduler.Defer(now + hours(1), note("deferred"));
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
                                          "short", "deferred", "long"));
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

TEST(TickClock, IsShiftedByItsPhase) {
  const Time start = Time(hours(1) + milliseconds(1));
  const Seconds shift = TickClock(100, start, 0.25).DueTime() - Time(hours(1));
  EXPECT_NEAR(shift.count(), 0.0025, 1e-8);
}

std::map<double, int> CountByShift(
    const std::vector<TickPhases::Phase>& phases) {
  std::map<double, int> counts;
  for (const TickPhases::Phase& phase : phases) ++counts[*phase];
  return counts;
}

TEST(TickPhases, AFewWorldsTickTogetherAndManyAreSpreadEvenly) {
  TickPhases phases(2);
  std::vector<TickPhases::Phase> rooms;
  while (rooms.size() < 10) rooms.push_back(phases.Join(60, 0.02));
  EXPECT_THAT(CountByShift(rooms), testing::ElementsAre(testing::Pair(0, 10)));
  while (rooms.size() < 160) rooms.push_back(phases.Join(60, 0.02));
  EXPECT_THAT(CountByShift(rooms),
              testing::AllOf(testing::SizeIs(4),
                             testing::Each(testing::Pair(testing::_, 40))));
  EXPECT_EQ(*phases.Join(30, 0.02), 0);
  rooms.clear();
  EXPECT_EQ(*phases.Join(60, 0.02), 0);
}

TEST(TickPhases, TwoHeavyWorldsAreHalfAPeriodApart) {
  TickPhases phases(1);
  const TickPhases::Phase first = phases.Join(60, 0.4);
  EXPECT_EQ(*phases.Join(60, 0.4) - *first, 0.5);
}

TEST(WorkClass, OnlyAWorldThatCannotKeepUpTicksInTheOverrunLane) {
  const auto lane = [](int ms, double rate_hz, double load) {
    return LaneForTick(milliseconds(ms), milliseconds(ms), rate_hz, load);
  };
  EXPECT_EQ(lane(3, 60, 0.5), Lane::kRealTime);
  EXPECT_EQ(lane(10, 60, 0.5), Lane::kLongTicks);
  // A subscriber that takes every second tick makes every second tick long.
  EXPECT_EQ(LaneForTick(milliseconds(1), milliseconds(10), 60, 0.5),
            Lane::kLongTicks);
  EXPECT_EQ(lane(18, 60, 0.5), Lane::kOverrun);
  EXPECT_EQ(lane(30, 10, 0.5), Lane::kJobs);
  EXPECT_EQ(LaneForTick(milliseconds(1), milliseconds(30), 60, 0.5),
            Lane::kJobs);
  // Once the daemon is full, the large make way for the small.
  EXPECT_EQ(lane(10, 60, 1.2), Lane::kOverrun);
  EXPECT_EQ(lane(1, 60, 1.2), Lane::kRealTime);
}

TEST(WorkClass, AJobThatOverstaysMovesItsKindToASlowerLane) {
  LaneFloor floor;
  floor.Note(/*expected=*/Seconds(1), /*taken=*/Seconds(1));
  EXPECT_EQ(floor.lane(), Lane::kRealTime);
  floor.Note(Seconds(0), Seconds(1));
  floor.Note(Seconds(0), Seconds(0));
  EXPECT_EQ(floor.lane(), Lane::kJobs);
}

TEST(WorkClass, AWorldOverrunsByItsTicksAndCallsTogether) {
  EXPECT_FALSE(IsOverrunning(/*tick=*/0.4, /*calls=*/0.5, /*dropping=*/false));
  EXPECT_TRUE(IsOverrunning(0.6, 0.5, false));
  EXPECT_TRUE(IsOverrunning(0.1, 0.5, true));
  // The machine has stalled.
  EXPECT_FALSE(IsOverrunning(0.5, 0.01, true));
}

TEST(Admission, RunawayWorldsTakeAtMostHalfOfTheLoad) {
  Admission admission({}, /*threads=*/2);
  admission.Add(Admission::kSpareTimeLoad, 2'000'000);
  EXPECT_EQ(admission.load(), 0.5);
  EXPECT_TRUE(admission.CheckWorld().ok());
  admission.Add(Admission::kRealTimeLoad, 800'000);
  EXPECT_THAT(admission.CheckWorld().message(), testing::HasSubstr("need 90%"));
}

}  // namespace
}  // namespace physd::server
