// Bodies that are put to sleep by World::Sleep.
#include <vector>

#include "gtest/gtest.h"
#include "tests/core/rebuild.h"
#include "tests/core/stage.h"

namespace physd {

namespace {

// Cubes that overlap in the air, so that any step would move them.
std::vector<BodyId> AddSleepingRow(Stage& stage) {
  std::vector<BodyId> row;
  row.reserve(4);
  for (int i = 0; i < 4; ++i)
    row.push_back(stage.Add(kCube, {.at = {0.95 * i, 3, 0}}));
  for (const BodyId id : row) Must(stage.world.Sleep(id));
  return row;
}

TEST(SleepRequests, HoldBodiesInPlaceUntilOneIsHit) {
  for (const bool planar : {false, true}) {
    Stage stage({.planar = planar});
    stage.AddFloor();
    stage.Add(Sphere{0.3}, {.at = {0, 9, 0}});
    const std::vector<BodyId> row = AddSleepingRow(stage);
    stage.Run(50, [&] {
      for (int i = 0; i < 4; ++i) {
        ASSERT_TRUE(stage[row[i]].sleeping);
        ASSERT_EQ(stage.Position(row[i]), (Vector3{0.95 * i, 3, 0}));
      }
    });
    stage.Run(130);
    for (const BodyId id : row) EXPECT_LT(stage.Position(id).y, 1.6);
  }
}

TEST(SleepRequests, StopAFlyingBodyAtAnyTick) {
  for (int ticks = 1; ticks < 12; ++ticks) {
    Stage stage;
    stage.AddFloor();
    stage.AddPyramid(2, 10);
    const BodyId ball =
        stage.Add(Sphere{0.3}, {.at = {0, 9, 0}, .velocity = kAxisX});
    stage.Run(30 + ticks);
    const Vector3 place = stage.Position(ball);
    Must(stage.world.Sleep(ball));
    stage.Run(30);
    EXPECT_TRUE(stage[ball].sleeping);
    EXPECT_EQ(stage.Position(ball), place);
  }
}

TEST(SleepRequests, LapseIfAnyOfTheIslandIsAwake) {
  Stage stage;
  const std::vector<BodyId> row = AddSleepingRow(stage);
  Must(stage.world.ApplyImpulse(row[3], {0, 0, 0.1}));
  stage.Run(60);
  for (const BodyId id : row) EXPECT_NEAR(stage.Position(id).y, -1.9, 0.1);
}

TEST(SleepRequests, YieldOnlyToAPlatformThatMoves) {
  for (const double speed : {0, 1}) {
    Stage stage;
    stage.AddKinematic(kCube, {.at = {0, 2, 0}, .velocity = kAxisZ * speed});
    const std::vector<BodyId> row = AddSleepingRow(stage);
    stage.Run(30);
    EXPECT_EQ(stage.Position(row[3]).y == 3, speed == 0);
  }
}

TEST(SleepRequests, DoNothingToABodyThatMayNotSleep) {
  Stage stage({.gravity = {}});
  const BodyId restless = stage.Add(
      kCube, {.velocity = kAxisX, .properties = {.disable_sleeping = true}});
  const BodyId platform =
      stage.AddKinematic(kCube, {.at = {0, 5, 0}, .velocity = kAxisX});
  for (const BodyId id : {restless, platform}) Must(stage.world.Sleep(id));
  stage.Run(60);
  for (const BodyId id : {restless, platform})
    EXPECT_NEAR(stage.Position(id).x, 1, 1e-4);
}

TEST(SleepRequests, OutlastNewCollidersOnJointedBodiesAndASnapshot) {
  Stage stage;
  const BodyId first = stage.Add(kCube);
  const BodyId second = stage.Add(kCube, {.at = kAxisX * 2});
  stage.Join({.body_a = first, .body_b = second, .kind = DistanceJoint{2}});
  for (const BodyId id : {first, second})
    Must(stage.world.AddCollider(id, {.shape = stage.Make(Sphere{0.6})}));
  for (const BodyId id : {first, second}) Must(stage.world.Sleep(id));
  stage.world = Rebuild(stage.world);
  stage.Run(10);
  EXPECT_TRUE(stage[first].sleeping);
  EXPECT_EQ(stage.Position(second), kAxisX * 2);
}

}  // namespace

}  // namespace physd
