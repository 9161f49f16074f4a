// Collision events, sensors and sleep.

#include "gtest/gtest.h"
#include "tests/core/stage.h"

namespace physd {
namespace {

ColliderDefinition Sensor() { return {.sensor = true}; }

TEST(Events, LandingStartsOnceWithPointNormalAndImpulse) {
  Stage stage;
  const BodyId ball = stage.Add(
      Sphere{0.5}, {.at = {1, 2.5, 2}, .properties = {.mass = {.mass = 3}}});
  const BodyId floor = stage.AddFloor();
  stage.Run(120);
  ASSERT_EQ(stage.StartsAndEnds(), std::pair(1, 0));
  const CollisionStarted start = stage.Seen<CollisionStarted>()[0];
  EXPECT_EQ(start.pair.body_a, ball);
  EXPECT_EQ(start.pair.body_b, floor);
  EXPECT_LT(Norm(start.normal + kAxisY), 1e-4);
  EXPECT_LT(Norm(start.point - Vector3{1, 0, 2}), 0.01);
  EXPECT_NEAR(start.impulse, 3 * std::sqrt(4 * kGravity), 0.7);
}

TEST(Events, EndsSayWhy) {
  Stage stage;
  stage.AddFloor();
  const BodyId removed = stage.Add(kCube, {.at = {0, 0.5, 0}});
  const BodyId filtered = stage.Add(kCube, {.at = {2, 0.5, 0}});
  const BodyId lifted = stage.Add(kCube, {.at = {4, 0.5, 0}});
  stage.Run(90);
  Must(stage.world.RemoveBody(removed));
  ColliderDefinition collider = stage.ColliderOf(filtered);
  collider.filter.mask = 0;
  Must(stage.world.UpdateCollider(collider));
  Must(stage.world.Teleport(lifted, {{4, 9, 0}}));
  stage.Run(1);
  const auto ends = stage.Seen<CollisionEnded>();
  ASSERT_EQ(ends.size(), 3);
  EXPECT_EQ(ends[0].reason, EndReason::kRemoved);
  EXPECT_EQ(ends[1].reason, EndReason::kFiltered);
  EXPECT_EQ(ends[2].reason, EndReason::kSeparated);
}

TEST(Events, ImpactReportsANewHitWithinATouch) {
  Stage stage;
  stage.material = {.friction = 0, .report_impacts = true};
  stage.AddStatic(BoxMesh({3, 3, 3}), {.at = {0, 3, 0}});
  stage.Add(Sphere{0.5}, {.at = {0, 0.5, 0}, .velocity = {4, 0, 0}});
  stage.Run(90);
  EXPECT_EQ(stage.StartsAndEnds(), std::pair(1, 0));
  ASSERT_EQ(stage.Seen<Impact>().size(), 1);
  EXPECT_NEAR(stage.Seen<Impact>()[0].approach_speed, 4, 0.01);
}

TEST(Events, SensorSeesWhatCrossesItWithinAStep) {
  for (const double speed : {2.0, 500.0}) {
    Stage stage({.gravity = {}});
    stage.AddStatic(Box{{0.01, 1, 1}}, {.collider = Sensor()});
    const BodyId ball =
        stage.Add(Sphere{0.05}, {.at = {-1, 0, 0}, .velocity = {speed, 0, 0}});
    stage.Run(60);
    EXPECT_EQ(stage.StartsAndEnds(), std::pair(1, 1));
    EXPECT_EQ(stage.Velocity(ball).x, speed);
  }
}

TEST(Events, OnlyASensorThatCanMoveSeesStaticBodies) {
  Stage stage;
  stage.AddFloor();
  stage.AddStatic(kCube, {.collider = Sensor()});
  const BodyId probe =
      stage.Add(kCube, {.at = {5, 1, 0}, .collider = Sensor()});
  stage.Run(90);
  EXPECT_EQ(stage.StartsAndEnds(), std::pair(1, 1));
  EXPECT_LT(stage.Position(probe).y, -9);
}

TEST(Sleep, HitWakesTheWholeIslandAndNoOther) {
  Stage stage;
  stage.AddFloor();
  const BodyId near = stage.AddPyramid(3);
  const BodyId far = stage.AddPyramid(3, 20);
  stage.Run(90);
  ASSERT_TRUE(stage.world.idle());
  stage.Add(Sphere{0.3}, {.at = {-2, 0.3, 0}, .velocity = {5, 0, 0}});
  stage.Run(5);
  EXPECT_FALSE(stage[near].sleeping);
  EXPECT_TRUE(stage[far].sleeping);
}

TEST(Sleep, EditsToASupportWakeItsLoad) {
  for (int edit = 0; edit < 4; ++edit) {
    Stage stage;
    const BodyId shelf = stage.AddStatic(kCube);
    const BodyId cube = stage.Add(kCube, {.at = {0, 1, 0}});
    stage.Run(90);
    ASSERT_TRUE(stage[cube].sleeping);
    ColliderDefinition smaller = stage.ColliderOf(shelf);
    smaller.shape = stage.Make(Box{{0.5, 0.1, 0.5}});
    if (edit == 0) Must(stage.world.RemoveCollider(smaller.id));
    if (edit == 1) Must(stage.world.UpdateCollider(smaller));
    if (edit == 2) Must(stage.world.Teleport(shelf, {{9, 0, 0}}));
    if (edit == 3) Must(stage.world.SetProperties(shelf, {}));
    stage.Run(30);
    EXPECT_LT(stage.Position(cube).y, 0.65) << edit;
  }
}

TEST(Sleep, CreepingKinematicBodyPushesASleeper) {
  Stage stage;
  stage.AddFloor();
  const BodyId cube = stage.Add(kCube, {.at = {0, 0.5, 0}});
  stage.AddKinematic(kCube, {.at = {-1.05, 0.5, 0}, .velocity = {0.01, 0, 0}});
  stage.Run(600);
  EXPECT_NEAR(stage.Position(cube).x, 0.05, 0.002);
}

TEST(Sleep, WeakForceKeepsAFreeBodyAwake) {
  Stage stage({.gravity = {}});
  const BodyId cube = stage.Add(kCube, {.properties = {.force = {0.01, 0, 0}}});
  stage.Run(600);
  EXPECT_NEAR(stage.Velocity(cube).x, 0.1, 1e-3);
}

}  // namespace
}  // namespace physd
