// Queries at past ticks.
#include <deque>
#include <random>

#include "gtest/gtest.h"
#include "tests/core/playground.h"
#include "tests/core/stage.h"

namespace physd {

namespace {

std::optional<double> HeightAt(const Stage& stage, double x, double tick) {
  const auto hits =
      Must(stage.world.Query(RayCast{{x, 10, 0}, {0, -1, 0}}, tick));
  return hits.empty() ? std::nullopt : std::optional(hits[0].point.y);
}

void ExpectSameHits(const std::vector<QueryHit>& found,
                    const std::vector<QueryHit>& expected) {
  ASSERT_EQ(found.size(), expected.size());
  for (size_t i = 0; i < found.size(); ++i) {
    EXPECT_EQ(found[i].collider, expected[i].collider);
    EXPECT_NEAR(found[i].distance, expected[i].distance, 1e-3);
  }
}

TEST(History, AgreesWithCopiesOfTheWorldWhateverIsEdited) {
  Playground playground(5, 120);
  World& world = playground.stage.world;
  Must(world.SetSettings({.history_seconds = 0.5}));
  std::mt19937 random(2);
  std::uniform_real_distribution<double> any(-6, 6);
  std::deque<World> past;
  for (int tick = 0; tick < 150; ++tick) {
    playground.stage.Run(1);
    past.push_back(world);
    if (past.size() > 31) past.pop_front();
    playground.Edit();
    const World& then = past[random() % past.size()];
    const auto at = static_cast<double>(then.tick());
    const RayCast ray = {{any(random), 9, any(random)},
                         {0.1, -1, 0},
                         {},
                         50,
                         {.include_sensors = true}};
    ExpectSameHits(Must(world.Query(ray, at)), Must(then.Query(ray)));
    const ClosestPoint near = {
        {any(random), 1, any(random)}, 3, 1000, {.exclude_static = true}};
    ExpectSameHits(Must(world.Query(near, at)), Must(then.Query(near)));
    const BodyId body = then.BodyIds()[random() % then.body_count()];
    const auto pairs = [](const std::vector<Touch>& touches) {
      std::vector<ColliderPair> list;
      for (const Touch& touch : touches) list.push_back(touch.pair);
      return list;
    };
    EXPECT_EQ(pairs(Must(world.TouchesOf(body, at))),
              pairs(Must(then.TouchesOf(body))));
  }
}

TEST(History, InterpolatesMotionButNotEdits) {
  Stage stage({.history_seconds = 1});
  const BodyId riser = stage.AddKinematic(kCube, {.velocity = {0, 6, 0}});
  const BodyId doomed = stage.AddStatic(kCube, {.at = {5, 0, 0}});
  stage.Run(10);
  Must(stage.world.Teleport(riser, {{0, -5, 0}}));
  Must(stage.world.RemoveBody(doomed));
  stage.AddStatic(kCube, {.at = {-5, 0, 0}});
  stage.Run(10);
  EXPECT_NEAR(*HeightAt(stage, 0, 0), 0.5, 1e-5);
  EXPECT_NEAR(*HeightAt(stage, 0, 4.25), 0.925, 1e-5);
  EXPECT_NEAR(*HeightAt(stage, 0, 10.9), 1.5, 1e-5);
  EXPECT_NEAR(*HeightAt(stage, 0, 11), -4.4, 1e-5);
  EXPECT_TRUE(HeightAt(stage, 5, 10.9) && !HeightAt(stage, 5, 11));
  EXPECT_TRUE(!HeightAt(stage, -5, 10.9) && HeightAt(stage, -5, 11));
}

TEST(History, InterpolatesRotation) {
  Stage stage({.history_seconds = 1});
  stage.AddKinematic(Box{{2, 0.01, 1}}, {.spin = {0, 0, 30}});
  stage.Run(9);
  EXPECT_NEAR(*HeightAt(stage, 1, 1.5), std::tan(0.75) + 0.01 / std::cos(0.75),
              1e-4);
}

TEST(History, RefusesTicksThatItDoesNotHold) {
  Stage stage({.history_seconds = 0.5});
  stage.Run(100);
  const RayCast ray = {{}, kAxisX};
  EXPECT_TRUE(stage.world.Query(ray, 70).ok());
  for (const double tick : {69.9, 100.1, -1.0})
    EXPECT_TRUE(absl::IsOutOfRange(stage.world.Query(ray, tick).status()));
  Must(stage.world.SetSettings({.history_seconds = 2}));
  EXPECT_FALSE(stage.world.Query(ray, 69).ok());
  Must(stage.world.SetSettings({}));
  EXPECT_FALSE(stage.world.Query(ray, 100).ok());
}

}  // namespace

}  // namespace physd
