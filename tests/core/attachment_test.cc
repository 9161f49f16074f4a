// Bodies that follow others, and bodies that pass through each other.
#include "gtest/gtest.h"
#include "tests/core/actors.h"
#include "tests/core/measures.h"

namespace physd {
namespace {

class Followers : public testing::TestWithParam<bool> {
 protected:
  BodyId Attach(BodyId parent, const Vector3& at) {
    return stage.AddKinematic(
        Box{{0.2, 0.2, 0.2}},
        {.at = at, .properties = {.attachment = {{parent}}}});
  }

  // How far the body is from `offset` in its parent's frame.
  double Astray(BodyId body, BodyId parent, const Vector3& offset) const {
    const Pose pose = stage[parent].pose;
    return Norm(stage.Position(body) - pose.position -
                Turned(pose.rotation, offset));
  }

  Stage stage{{.planar = GetParam()}};
  BodyId floor = stage.AddFloor();
};

TEST_P(Followers, AreWhereTheirParentIsInEveryTickAndSleepWithIt) {
  const BodyId crate = stage.Add(
      kCube, {.at = {0, 3, 0}, .velocity = {2, 0, 0}, .spin = {0, 0, 3}});
  const BodyId turret = Attach(crate, {0, 3.5, 0});
  const BodyId barrel = Attach(turret, {0.2, 3.5, 0});
  const auto check = [&] {
    ASSERT_LT(Astray(turret, crate, {0, 0.5, 0}), 1e-5);
    ASSERT_LT(Astray(barrel, crate, {0.2, 0.5, 0}), 1e-5);
  };
  stage.Run(400, check);
  EXPECT_TRUE(stage.world.idle());
  // A ball wakes the crate in the middle of a step.
  const Vector3 rest = stage.Position(crate);
  stage.Add(Sphere{0.2}, {.at = rest + Vector3{-3, 0.3, 0},
                          .velocity = {20, 0, 0},
                          .properties = {.mass = {.mass = 2},
                                         .ignored_bodies = {turret, barrel}}});
  stage.Run(30, check);
  EXPECT_GT(Norm(stage.Position(crate) - rest), 0.2);
  Must(stage.world.Teleport(crate, {{-20, 5, 0}}));
  check();
}

TEST_P(Followers, FollowACharacterAndPushWhatTheyMeet) {
  const BodyId person = AddPerson(stage, {0, 0.01, 0});
  const BodyId shield = Attach(person, {0.4, 0.5, 0});
  const BodyId crate = stage.Add(kCube, {.at = {2, 0.5, 0}});
  Must(stage.world.SetCharacterInput(person, {.velocity = {2, 0, 0}}));
  stage.Run(120,
            [&] { ASSERT_LT(Astray(shield, person, {0.4, 0.49, 0}), 1e-5); });
  EXPECT_NEAR(stage.Position(person).x, 4, 0.01);
  EXPECT_GT(stage.Position(crate).x, 5.05);
}

TEST_P(Followers, MoveTheirOffsetToATargetEvenly) {
  const BodyId train = stage.AddKinematic(
      kCube, {.at = {0, 5, 0}, .velocity = {3, 0, 0}, .spin = {0, 0, 1}});
  const BodyId arm = Attach(train, {1, 5, 0});
  Must(stage.world.SetKinematicTarget(arm, {{1, 2, 0}}, 10));
  for (int tick = 1; tick < 20; ++tick) {
    stage.Run(1);
    EXPECT_LT(Astray(arm, train, {1, 0.2 * std::min(tick, 10), 0}), 1e-5);
  }
  Must(stage.world.RemoveBody(train));
  const Vector3 left = stage.Position(arm);
  stage.Run(5);
  EXPECT_EQ(stage.Position(arm), left);
  EXPECT_TRUE(stage.world.idle());
}

TEST_P(Followers, LetCargoThatTouchesThemSleep) {
  const BodyId truck = stage.Add(Box{{2, 0.5, 2}}, {.at = {0, 0.5, 0}});
  Attach(truck, {0, 1.2, 0});
  stage.Add(kCube, {.at = {0.705, 1.5, 0}});
  stage.Run(120);
  EXPECT_TRUE(stage.world.idle());
}

TEST_P(Followers, InARingStayWhereTheyAre) {
  const BodyId first = Attach(floor, {0, 5, 0});
  const BodyId second = Attach(first, {1, 5, 0});
  ChangeBody(stage, first,
             [&](BodyProperties& body) { body.attachment = {second}; });
  Must(stage.world.Teleport(first, {{0, 6, 0}}));
  stage.Run(5);
  EXPECT_EQ(stage.Position(first), (Vector3{0, 6, 0}));
  EXPECT_TRUE(stage.world.idle());
}

TEST_P(Followers, GroupsAndIgnoredPairsPassThroughEachOtherUntilThatChanges) {
  const BodyId low =
      stage.Add(kCube, {.at = {0, 0.5, 0}, .properties = {.group = 7}});
  const BodyId high =
      stage.Add(kCube, {.at = {0, 1.5, 0}, .properties = {.group = 8}});
  stage.Run(60);
  ASSERT_TRUE(stage.world.idle());
  ChangeBody(stage, low, [](BodyProperties& body) { body.group = 8; });
  stage.Run(60);
  EXPECT_NEAR(stage.Position(high).y, 0.5, 0.01);
  EXPECT_EQ(stage.Seen<CollisionEnded>().at(0).reason, EndReason::kFiltered);
  const BodyId bullet =
      stage.Add(Sphere{0.05}, {.at = {-5, 0.5, 0},
                               .velocity = {200, 0, 0},
                               .properties = {.ignored_bodies = {low, high}}});
  stage.Run(3);
  EXPECT_NEAR(stage.Position(bullet).x, 5, 0.01);
  ChangeBody(stage, low, [](BodyProperties& body) { body.group = 0; });
  stage.Run(120);
  EXPECT_GT(Norm(stage.Position(high) - stage.Position(low)), 0.95);
}

TEST_P(Followers, QueriesHonourGroupsIgnoredPairsAndAttachments) {
  const BodyId friendly =
      stage.AddStatic(kCube, {.at = {2, 5, 0}, .properties = {.group = 3}});
  const BodyId ignored = stage.AddStatic(kCube, {.at = {4, 5, 0}});
  const BodyId enemy = stage.AddStatic(kCube, {.at = {6, 5, 0}});
  const BodyId shooter = stage.AddKinematic(
      kCube, {.at = {0, 5, 0},
              .properties = {.group = 3, .ignored_bodies = {ignored}}});
  const BodyId gun = Attach(shooter, {1, 5, 0});
  const auto first_hit = [&](const QueryFilter& filter) {
    return Must(
               stage.world.Query(RayCast{
                   .origin = {0, 5, 0}, .direction = kAxisX, .filter = filter}))
        .at(0)
        .body;
  };
  EXPECT_EQ(first_hit({.as_body = shooter}), enemy);
  EXPECT_EQ(first_hit({.excluded_groups = {3}}), gun);
  EXPECT_EQ(first_hit({.as_body = gun}), friendly);
}

INSTANTIATE_TEST_SUITE_P(Worlds, Followers, testing::Bool());

}  // namespace

}  // namespace physd
