#include "server/scheduling/step_forecast.h"

#include <chrono>
#include <thread>

#include "gtest/gtest.h"

namespace physd::server {
namespace {

// It begins with short and steady steps, of which only some are timed.
class Forecast : public testing::TestWithParam<int> {
 protected:
  Forecast() { Work(GetParam(), Seconds(0.001)); }

  void Work(int steps, Seconds length) {
    for (int i = 0; i < steps; ++i) {
      forecast.Begin(world);
      for (const Seconds end = ThreadTime() + length; ThreadTime() < end;) {
      }
      forecast.Finish();
    }
  }

  World world = World::Create({}).value();
  StepForecast forecast;
};

TEST_P(Forecast, FollowsSlowerStepsWithinThree) {
  Work(3, Seconds(0.01));
  EXPECT_GE(forecast.measured(), Seconds(0.01));
}

TEST_P(Forecast, FollowsFasterSteps) {
  Work(20, Seconds(0));
  EXPECT_LT(forecast.measured(), Seconds(0.001));
}

TEST_P(Forecast, IgnoresTimeInWhichTheThreadDidNotRun) {
  forecast.Begin(world);
  std::this_thread::sleep_for(Seconds(0.06));
  forecast.Finish();
  EXPECT_LT(forecast.measured(), Seconds(0.05));
}

TEST_P(Forecast, BelievesOneVerySlowStep) {
  Work(1, Seconds(0.06));
  EXPECT_GT(forecast.measured(), Seconds(0.05));
}

INSTANTIATE_TEST_SUITE_P(AfterSteps, Forecast, testing::Values(1, 4, 9));

}  // namespace
}  // namespace physd::server
