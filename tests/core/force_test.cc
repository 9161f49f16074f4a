// Forces that commands give, limits on speed, and blasts.
#include "gtest/gtest.h"
#include "tests/core/actors.h"
#include "tests/core/measures.h"

namespace physd {
namespace {

class Pushes : public testing::TestWithParam<bool> {
 protected:
  BodyId AddCrate(const Vector3& at, const Quaternion& rotation = {}) {
    return stage.Add(
        kCube, {.at = at, .rotation = rotation, .properties = Weighing(10)});
  }

  Stage stage{{.gravity = {}, .planar = GetParam()}};
};

TEST_P(Pushes, OfOneStepAddUpAndThenEnd) {
  const BodyId crate = AddCrate({});
  for (int i = 0; i < 2; ++i)
    Must(stage.world.ApplyForce(crate, {.force = {600, 0, 0}}));
  stage.Run(10);
  EXPECT_NEAR(stage.Velocity(crate).x, 2, 1e-5);
}

TEST_P(Pushes, LastForTheirTicksOrUntilReplaced) {
  const BodyId crate = AddCrate({});
  Must(stage.world.ApplyForce(crate, {.force = {60, 0, 0}, .ticks = 30}));
  Must(stage.world.ApplyForce(crate,
                              {.force = {0, 60, 0}, .ticks = 0, .slot = 1}));
  stage.Run(60);
  EXPECT_LT(Norm(stage.Velocity(crate) - Vector3{3, 6, 0}), 1e-4);
  Must(stage.world.ApplyForce(crate, {.ticks = 0, .slot = 1}));
  stage.Run(60);
  EXPECT_LT(Norm(stage.Velocity(crate) - Vector3{3, 6, 0}), 1e-4);
  EXPECT_EQ(Must(stage.world.GetForcesState(crate)), ForcesState());
}

TEST_P(Pushes, TurnWithTheBodyAndActAtTheirPoint) {
  const BodyId crate = AddCrate({}, Turn(kAxisZ, kHalfTurn / 2));
  Must(stage.world.ApplyForce(
      crate, {.force = {60, 0, 0}, .point = {{0, 0.5, 0}}, .local = true}));
  stage.Run(1);
  EXPECT_NEAR(stage.Velocity(crate).y, 0.1, 1e-5);
  EXPECT_NEAR(stage.Spin(crate).z, -0.5 / (10.0 / 6), 1e-4);
  // A thruster on a spinning body cancels itself over a whole turn.
  Must(stage.world.SetVelocity(crate, Vector3(), kAxisZ * 2 * kHalfTurn));
  Must(stage.world.ApplyForce(
      crate, {.force = {60, 0, 0}, .local = true, .ticks = 60}));
  stage.Run(60);
  EXPECT_LT(Norm(stage.Velocity(crate)), 1e-3);
}

TEST_P(Pushes, NeverTakeABodyPastItsLimits) {
  const BodyId crate =
      stage.Add(kCube, {.properties = {.force = {500, 0, 0},
                                       .torque = {0, 0, 50},
                                       .max_linear_speed = 4,
                                       .max_angular_speed = 2}});
  stage.Run(30);
  const double x = stage.Position(crate).x;
  stage.Run(60);
  EXPECT_NEAR(stage.Position(crate).x - x, 4, 1e-4);
  EXPECT_NEAR(Norm(stage.Spin(crate)), 2, 1e-5);
}

TEST_P(Pushes, ABlastGivesItsImpulseToEachUnitOfFacingArea) {
  const BodyId near = AddCrate({2, 0, 0});
  const BodyId halfway = AddCrate({-4.5, 0, 0});
  const BodyId corner_on = AddCrate({0, 2, 0}, Turn(kAxisZ, kHalfTurn / 4));
  const BodyId far = AddCrate({0, -7, 0});
  const auto hits = Must(stage.world.ApplyBlast(
      {.radius = 2, .falloff = 4, .impulse_per_area = 100}));
  ASSERT_EQ(hits.size(), 3);
  EXPECT_EQ(hits[0].body, corner_on);
  EXPECT_NEAR(hits[1].impulse.x, 100, 1e-3);
  EXPECT_NEAR(hits[2].distance, 4, 1e-4);
  EXPECT_NEAR(stage.Velocity(near).x, 10, 1e-3);
  EXPECT_NEAR(Norm(stage.Spin(near)), 0, 1e-3);
  EXPECT_NEAR(stage.Velocity(halfway).x, -5, 1e-3);
  EXPECT_NEAR(stage.Velocity(corner_on).y, 10 * std::sqrt(2), 1e-3);
  EXPECT_EQ(stage.Velocity(far), Vector3());
}

TEST_P(Pushes, WallsShieldFromABlastButTheFloorUnderItDoesNot) {
  stage.AddFloor();
  stage.AddStatic(Box{{0.1, 3, 3}}, {.at = {2, 0, 0}});
  const BodyId hidden = AddCrate({4, 0.5, 0});
  const BodyId open = AddCrate({-4, 0.5, 0});
  const auto hits =
      Must(stage.world.ApplyBlast({.radius = 9, .impulse_per_area = 100}));
  ASSERT_EQ(hits.size(), 1);
  EXPECT_EQ(hits[0].body, open);
  EXPECT_NEAR(hits[0].exposure, 1, 1e-5);
  Must(stage.world.ApplyBlast({.radius = 9,
                               .impulse_per_area = 100,
                               .through_walls = true,
                               .excluded_bodies = {open}}));
  EXPECT_NEAR(stage.Velocity(hidden).x, -stage.Velocity(open).x, 1e-3);
}

INSTANTIATE_TEST_SUITE_P(Worlds, Pushes, testing::Bool());

}  // namespace

}  // namespace physd
