#include "server/scheduling/cost_meter.h"

#include <memory>
#include <thread>

#include "gtest/gtest.h"

namespace physd::server {
namespace {

void Compute(Seconds length) {
  for (const Seconds end = ThreadTime() + length; ThreadTime() < end;) {
  }
}

// The thread's clock is read about once a millisecond, which bounds the error.
constexpr double kMeterError = 0.003;

TEST(CostScope, ChargesOnlyTheInnermostScope) {
  const auto world = std::make_shared<CostMeter>();
  CostMeter subscribers(world);
  TakeUnchargedTime();
  {
    const CostScope outer(*world, Activity::kEdit);
    Compute(Seconds(0.01));
    {
      const CostScope inner(subscribers, Activity::kPublish);
      Compute(Seconds(0.02));
    }
    Compute(Seconds(0.02));
  }
  EXPECT_NEAR(world->of(Activity::kEdit).count(), 0.03, kMeterError);
  EXPECT_NEAR(subscribers.of(Activity::kPublish).count(), 0.02, kMeterError);
  EXPECT_NEAR(world->in(Place::kTurn).count(), 0.05, kMeterError);
}

TEST(CostScope, IgnoresTimeInWhichTheThreadDidNotRun) {
  CostMeter meter;
  TakeUnchargedTime();
  for (int i = 0; i < 20'000; ++i) {
    const CostScope brief(meter, Activity::kEdit);
    Compute(Seconds(1e-6));
  }
  {
    const CostScope asleep(meter, Activity::kStep);
    std::this_thread::sleep_for(Seconds(0.1));
  }
  EXPECT_GT(meter.of(Activity::kEdit).count(), 0.02 - kMeterError);
  EXPECT_LT(meter.of(Activity::kStep).count(), kMeterError);
}

TEST(CostScope, ChargesAHelperOnAnotherThread) {
  const auto meter = std::make_shared<CostMeter>();
  const CostScope step(*meter, Activity::kStep);
  std::thread(CostScope::Share([] { Compute(Seconds(0.02)); })).join();
  EXPECT_NEAR(meter->in(Place::kHelper).count(), 0.02, kMeterError);
}

}  // namespace
}  // namespace physd::server
