#include "server/scheduling/step_forecast.h"

#include "gtest/gtest.h"

namespace physd::server {
namespace {

class Forecast : public testing::Test {
 protected:
  Forecast() { Tick(5, Seconds(0.001)); }

  void Tick(int count, Seconds length) {
    for (int i = 0; i < count; ++i) {
      forecast.Begin(world);
      forecast.Finish(length);
    }
  }

  World world = World::Create({}).value();
  StepForecast forecast;
};

TEST_F(Forecast, BelievesTheSecondSlowTick) {
  Tick(1, Seconds(0.01));
  EXPECT_NEAR(forecast.measured().count(), 0.001, 1e-8);
  Tick(1, Seconds(0.01));
  EXPECT_NEAR(forecast.measured().count(), 0.01, 1e-8);
}

TEST_F(Forecast, BelievesOneVerySlowTick) {
  Tick(1, Seconds(0.06));
  EXPECT_NEAR(forecast.measured().count(), 0.06, 1e-8);
}

TEST_F(Forecast, FollowsFasterTicks) {
  Tick(1, Seconds(0.0005));
  EXPECT_NEAR(forecast.measured().count(), 0.0005, 1e-8);
}

TEST_F(Forecast, SeesSlowTicksThatRecur) {
  Tick(1, Seconds(0.03));
  Tick(3, Seconds(0.001));
  EXPECT_NEAR(forecast.peak().count(), 0.001, 1e-8);
  Tick(1, Seconds(0.03));
  Tick(3, Seconds(0.001));
  EXPECT_NEAR(forecast.peak().count(), 0.03, 1e-8);
}

TEST_F(Forecast, AllowsForBodiesThatHaveBeenAdded) {
  for (int i = 0; i < 1000; ++i) world.AddBody({}).value();
  EXPECT_GT(forecast.For(world), 2 * forecast.measured());
}

}  // namespace
}  // namespace physd::server
