// Stacks, heavy loads, hits and rest, at default settings.
#include <algorithm>
#include <cmath>
#include <vector>

#include "gtest/gtest.h"
#include "tests/core/measures.h"
#include "tests/core/stage.h"

namespace physd {

namespace {

// Returns the top one.
BodyId AddColumn(Stage& stage, const Vector3& half, int count, double top_ratio,
                 Draws& draws) {
  const bool planar = stage.world.settings().planar;
  BodyId top{};
  for (int i = 0; i < count; ++i) {
    top = stage.Add(
        Box{half},
        {.at = Vector3{draws.Between(-0.05, 0.05) * half.x,
                       (2 * i + 1) * half.y, 0},
         .rotation = Turn(kAxisY, planar ? 0 : draws.Between(-0.2, 0.2)),
         .properties = Weighing(i + 1 == count ? top_ratio : 1)});
  }
  return top;
}

TEST(RigidContacts, ColumnsStandAndSleep) {
  for (int seed = 0; seed < kSeedCount; ++seed) {
    Draws draws(seed);
    const double rate = draws.Rate();
    Stage stage({.tick_rate_hz = rate, .planar = seed % 3 == 0});
    stage.AddFloor();
    const double half = draws.Spread(0.005, 5);
    const BodyId top = AddColumn(
        stage, {half, half * draws.Spread(0.2, 1), half}, 2 + draws.Below(19),
        seed % 2 == 0 ? 1 : draws.Spread(1, 100), draws);
    const Vector3 start = stage.Position(top);
    stage.Run(8 * rate);
    EXPECT_LT(Norm(stage.Position(top) - start) / start.y, 0.02)
        << "seed " << seed;
    EXPECT_TRUE(stage[top].sleeping) << "seed " << seed;
  }
}

TEST(RigidContacts, HeavyBlockStopsOnLightOnes) {
  for (int seed = 0; seed < kSeedCount; ++seed) {
    Draws draws(seed);
    const double rate = draws.Rate();
    Stage stage({.tick_rate_hz = rate, .planar = seed % 3 == 0});
    stage.AddFloor();
    const double half = draws.Spread(0.01, 2);
    const int count = 1 + draws.Below(3);
    AddColumn(stage, {half, half, half}, count, 1, draws);
    const double rest = (2 * count + 1) * half;
    const BodyId anvil =
        stage.Add(Box{{half, half, half}},
                  {.at = {0, rest + draws.Spread(0.1, 3), 0},
                   .properties = Weighing(draws.Spread(2, 100))});
    double lowest = rest;
    stage.Run(3 * rate,
              [&] { lowest = std::min(lowest, stage.Position(anvil).y); });
    EXPECT_LT((rest - lowest) / (2 * count * half), 0.1) << "seed " << seed;
  }
}

TEST(RigidContacts, PyramidOfSmallCubesCarriesAHeavyOneAtASlowRate) {
  for (const int base : {4, 15}) {
    Stage stage({.tick_rate_hz = 20});
    stage.AddFloor();
    BodyId top{};
    for (int row = 0; row < base; ++row) {
      for (int i = 0; i < base - row; ++i) {
        top = stage.Add(Box{{0.025, 0.025, 0.025}},
                        {.at = Vector3{i + row / 2.0, row + 0.5, 0} * 0.05,
                         .properties = Weighing(row + 1 == base ? 100 : 1)});
      }
    }
    const Vector3 start = stage.Position(top);
    stage.Run(100);
    EXPECT_LT(Norm(stage.Position(top) - start) / start.y, 0.04) << base;
  }
}

TEST(RigidContacts, HeapsOfSmallThingsGainNoEnergy) {
  for (int seed = 0; seed < kSeedCount / 4; ++seed) {
    Draws draws(seed);
    const double rate = draws.Rate();
    Stage stage({.tick_rate_hz = rate});
    stage.AddFloor();
    const double size = draws.Spread(0.02, 0.3);
    for (int i = 0; i < 12; ++i) {
      stage.Add(
          Box{Vector3{1, draws.Spread(0.1, 1), draws.Spread(0.3, 1)} * size},
          {.at = draws.Direction(false) * (0.3 * size) +
                 kAxisY * ((3 + 4 * i) * size),
           .rotation = Turn(draws.Direction(false), draws.Between(0, 3)),
           .properties = Weighing(draws.Spread(1, 100))});
    }
    const double first = TotalEnergy(stage);
    stage.Run(3 * rate, [&] {
      ASSERT_LT(TotalEnergy(stage), 1.01 * first) << "seed " << seed;
    });
  }
}

// With no friction on the floor, the deck and its load keep their momentum.
TEST(RigidContacts, DeckCarriesHundredsOfCratesAlong) {
  Stage stage;
  stage.AddStatic(Box{{50, 1, 50}},
                  {.at = {0, -1, 0},
                   .collider = {{.friction = 0,
                                 .friction_combine = CombineMode::kMinimum}}});
  const BodyId deck =
      stage.Add(Box{{8, 0.25, 8}}, {.at = {0, 0.25, 0},
                                    .velocity = kAxisX * 2,
                                    .properties = Weighing(196)});
  std::vector<BodyId> crates;
  for (int row = 0; row < 14; ++row) {
    for (int i = 0; i < 14; ++i)
      crates.push_back(stage.Add(
          Box{{0.4, 0.4, 0.4}},
          {.at = {i - 6.5, 0.9, row - 6.5}, .properties = Weighing(1)}));
  }
  stage.Run(60);
  EXPECT_NEAR(stage.Velocity(deck).x, 1, 0.01);
  for (const BodyId crate : crates) {
    EXPECT_NEAR(stage.Velocity(crate).x, 1, 0.01);
    EXPECT_NEAR(stage.Position(crate).y, 0.9, 0.003);
  }
  EXPECT_EQ(stage.world.profile().direct_bodies +
                stage.world.profile().substepped_bodies,
            0);
}

TEST(RigidContacts, HitTravelsAlongARowOfBalls) {
  for (const double rate : {20, 60}) {
    for (const int strikers : {1, 2}) {
      Stage stage({.tick_rate_hz = rate, .gravity = {}});
      stage.material = {.friction = 0, .restitution = 1};
      std::vector<BodyId> balls;
      for (int i = 0; i < 6; ++i) {
        const bool strikes = i < strikers;
        balls.push_back(stage.Add(
            Sphere{0.03}, {.at = kAxisX * (0.06 * i - (strikes ? 0.23 : 0)),
                           .velocity = kAxisX * (strikes ? 2 : 0)}));
      }
      stage.Run(rate);
      for (int i = 0; i < 6; ++i) {
        const bool leaves = i >= 6 - strikers;
        EXPECT_NEAR(stage.Velocity(balls[i]).x, leaves ? 2 : 0, 0.01)
            << rate << " " << i;
        EXPECT_NEAR(stage.Position(balls[i]).x,
                    0.06 * i + (leaves ? 2 - 0.23 : 0), 0.01)
            << rate << " " << i;
      }
      EXPECT_GE(stage.Seen<CollisionStarted>().size(), 5);
    }
  }
}

TEST(RigidContacts, SlowHitBouncesAndASettlingBodyRests) {
  for (const double rate : {20, 60, 240}) {
    Stage stage({.tick_rate_hz = rate});
    stage.material = {.friction = 0, .restitution = 0.9};
    stage.AddFloor();
    stage.AddStatic(Box{{0.1, 1, 1}}, {.at = {0.3, 1, 0}});
    const BodyId ball =
        stage.Add(Sphere{0.03}, {.at = {0, 0.03, 0}, .velocity = kAxisX * 0.2});
    const BodyId dropped = stage.Add(kCube, {.at = {5, 0.6, 0}});
    stage.Run(8 * rate);
    EXPECT_NEAR(stage.Velocity(ball).x, -0.18, 0.002) << rate;
    EXPECT_TRUE(stage[dropped].sleeping) << rate;
  }
}

// A cone whose radius is its height stands while it spins faster than 5 sqrt(g
// / r).
TEST(RigidContacts, SpinningTopStands) {
  for (const double rate : {20, 60}) {
    for (const double radius : {0.05, 0.5}) {
      Stage stage({.tick_rate_hz = rate});
      stage.material.friction = 0.3;
      stage.AddFloor();
      ConvexHull cone = {{{0, 0, 0}}};
      for (int i = 0; i < 16; ++i)
        cone.points.push_back(
            Turned(Turn(kAxisY, i * kHalfTurn / 8), {radius, radius, 0}));
      const Quaternion tilt = Turn(kAxisZ, 0.1);
      const BodyId top = stage.Add(
          cone,
          {.rotation = tilt,
           .spin = Turned(tilt, kAxisY) * (11 * std::sqrt(kGravity / radius)),
           .properties = {.gyroscopic = true}});
      stage.Run(4 * rate);
      EXPECT_GT(Turned(stage[top].pose.rotation, kAxisY).y, std::cos(0.35))
          << rate << " " << radius;
    }
  }
}

// It needs 0.59 g, and sliding friction gives only 0.3.
TEST(RigidContacts, StaticFrictionHoldsOnATurntable) {
  for (const double rate : {20, 60}) {
    Stage stage({.tick_rate_hz = rate});
    stage.material = {.friction = 0.3, .static_friction = 0.9};
    stage.AddKinematic(Box{{4, 0.1, 4}},
                       {.at = {0, -0.1, 0}, .spin = {0, 1.7, 0}});
    const BodyId tile = stage.Add(
        Box{{0.3, 0.05, 0.3}},
        {.at = {2, 0.05, 0}, .velocity = {0, 0, -3.4}, .spin = {0, 1.7, 0}});
    stage.Run(8 * rate);
    EXPECT_NEAR(Norm(stage.Position(tile)), 2, 0.05) << rate;
  }
}

TEST(Sleep, SparesASlowSwingAtItsTop) {
  Stage stage;
  const Vector3 arm = Turned(Turn(kAxisZ, 0.015), {0, -20, 0});
  const BodyId bob = stage.Add(Sphere{0.2}, {.at = arm});
  stage.Join({.body_b = bob, .kind = DistanceJoint{20}});
  stage.Run(1200, [&] { ASSERT_FALSE(stage[bob].sleeping); });
}

// It rolls by v t - (5/7) g sin(a) t^2 / 2.
TEST(Sleep, SparesABallThatTurnsBackOnAGentleSlope) {
  Stage stage({.gravity = {-0.05, -kGravity, 0}});
  stage.AddFloor();
  const BodyId ball = stage.Add(
      Sphere{0.1},
      {.at = {0, 0.1, 0}, .velocity = kAxisX * 0.1, .spin = kAxisZ * -1});
  stage.Run(600);
  EXPECT_NEAR(stage.Position(ball).x, 1 - 5.0 / 7 * 0.05 * 50, 0.05);
}

TEST(Sleep, ComesToACrateOnACurvedSurface) {
  for (const double rate : {20, 60}) {
    for (const double radius : {2, 10, 50, 500}) {
      for (const bool ball : {true, false}) {
        Stage stage({.tick_rate_hz = rate});
        const Prop below = {.at = {0, -radius, 0},
                            .rotation = Turn(kAxisX, kHalfTurn / 2)};
        ball ? stage.AddStatic(Sphere{radius}, below)
             : stage.AddStatic(Cylinder{radius, radius, 5}, below);
        const BodyId crate = stage.Add(
            Box{{0.5, 0.25, 0.5}},
            {.at = {0.03, 0.3, 0.02}, .rotation = Turn({1, 0, 1}, 0.05)});
        stage.Run(20 * rate);
        EXPECT_TRUE(stage[crate].sleeping)
            << rate << " " << radius << " " << ball;
        EXPECT_NEAR(stage.Position(crate).y, 0.25, 0.01)
            << rate << " " << radius << " " << ball;
      }
    }
  }
}

}  // namespace

}  // namespace physd
