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
  EXPECT_EQ(forecast.measured(), Seconds(0.001));
  Tick(1, Seconds(0.01));
  EXPECT_EQ(forecast.measured(), Seconds(0.01));
}

TEST_F(Forecast, BelievesOneVerySlowTick) {
  Tick(1, Seconds(0.06));
  EXPECT_EQ(forecast.measured(), Seconds(0.06));
}

TEST_F(Forecast, FollowsFasterTicks) {
  Tick(1, Seconds(0.0005));
  EXPECT_EQ(forecast.measured(), Seconds(0.0005));
}

TEST_F(Forecast, AllowsForBodiesThatHaveBeenAdded) {
  for (int i = 0; i < 1000; ++i) world.AddBody({}).value();
  EXPECT_GT(forecast.For(world), 2 * forecast.measured());
}

}  // namespace
}  // namespace physd::server
