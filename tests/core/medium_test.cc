// Water and fields.
#include <algorithm>
#include <cmath>

#include "gtest/gtest.h"
#include "tests/core/actors.h"
#include "tests/core/measures.h"

namespace physd {
namespace {

constexpr Water kFrictionless = {
    .drag_coefficient = 0, .linear_damping = 0, .angular_damping = 0};

// Whether the world is planar.
class Floating : public testing::TestWithParam<bool> {
 protected:
  Stage stage{{.planar = GetParam()}};
  const Box raft = {{1, 0.25, 1}};
};

TEST_P(Floating, ARaftSinksToItsDraftAndSleeps) {
  const BodyId pond = AddPond(stage);
  const BodyId body =
      stage.Add(raft, OfDensity(500, {0, 1, 0}, Turn(kAxisZ, 0.3)));
  stage.Run(1200);
  EXPECT_TRUE(stage.world.idle());
  const Submersion wet = Must(stage.world.GetSubmersion(body));
  EXPECT_NEAR(stage.Position(body).y, 0, 0.0025);
  EXPECT_NEAR(wet.depth, 0.25, 0.005);
  EXPECT_NEAR(wet.share, 0.5, 0.005);
  EXPECT_EQ(wet.water, stage.ColliderOf(pond).id);
  Must(stage.world.RemoveBody(pond));
  stage.Run(30);
  EXPECT_LT(stage.Position(body).y, -1);
  EXPECT_EQ(Must(stage.world.GetSubmersion(body)), Submersion());
}

TEST_P(Floating, ARaftBobsAtItsNaturalPeriodAndGainsNoEnergy) {
  AddPond(stage, kFrictionless);
  const BodyId body = stage.Add(raft, OfDensity(500, {0, 0.1, 0}));
  int crossings = 0;
  double last = 0.1;
  double highest = 0;
  stage.Run(3009, [&] {
    const double y = stage.Position(body).y;
    crossings += y < 0 && std::exchange(last, y) >= 0 ? 1 : 0;
    highest = std::max(highest, last = y);
  });
  EXPECT_EQ(crossings, 50);
  EXPECT_NEAR(highest, 0.1, 0.002);
}

TEST_P(Floating, ASquareBeamRollsOntoItsEdge) {
  AddPond(stage);
  const BodyId beam =
      stage.Add(Box{{0.5, 0.5, 4}}, OfDensity(500, {}, Turn(kAxisZ, 0.05)));
  stage.Run(1800);
  EXPECT_NEAR(AngleAboutZ(stage[beam].pose.rotation), kHalfTurn / 4, 0.03);
}

TEST_P(Floating, EveryShapeDisplacesItsOwnWeight) {
  AddPond(stage, {.linear_damping = 4, .angular_damping = 4});
  std::vector<Geometry> shapes = {
      Sphere{0.5}, Capsule{0.3, 0.6}, Box{{0.5, 0.3, 0.4}, 0.1},
      ConvexHull{{{1, 0, 0}, {0, 1, 0}, {-1, 0, 0.5}, {0, -0.5, -1}}}};
  if (!GetParam())
    shapes.insert(shapes.end(),
                  {Cylinder{0.3, 0.3, 0.45}, Cylinder{0, 0.5, 0.5},
                   TaperedCapsule{0.2, 0.4, 0.5}, BoxMesh({0.5, 0.3, 0.4})});
  if (GetParam())
    shapes.emplace_back(Polyline{{{1, 0}, {-1, 0}, {0, 1}}, true});
  std::vector<BodyId> bodies;
  for (const Geometry& shape : shapes)
    bodies.push_back(stage.Add(
        shape, OfDensity(250, {4.0 * bodies.size(), 0, 0}, Turn(kAxisZ, 0.2))));
  stage.Run(900);
  for (const BodyId body : bodies)
    EXPECT_NEAR(Must(stage.world.GetSubmersion(body)).share, 0.25, 0.004);
  if (!GetParam()) {
    EXPECT_NEAR(Must(stage.world.GetSubmersion(bodies[0])).depth, 0.326, 0.003);
  }
}

TEST_P(Floating, WatersThatMeetOrOverlapCountOnce) {
  for (const double apart : {0.0, 4.5, 10.0}) {
    Stage two(stage.world.settings());
    for (const double side : {-0.5, 0.5})
      AddPond(two, {}, {5, 5, 5}, side * apart);
    const BodyId body = two.Add(raft, OfDensity(500, {}));
    two.Run(120);
    EXPECT_LT(Norm(two.Position(body)), 0.0025) << apart;
  }
}

TEST_P(Floating, OnlyWhatIsWithinTheSidesIsBuoyed) {
  AddPond(stage, {}, {5, 5, 5});
  const BodyId body = stage.AddKinematic(kCube, {.at = {5.25, -2, 0}});
  stage.Run(1);
  EXPECT_NEAR(Must(stage.world.GetSubmersion(body)).share, 0.25, 1e-4);
}

TEST_P(Floating, ACurrentCarriesABodyHoweverSlowItIs) {
  for (const double speed : {0.02, 2.0}) {
    Stage river(stage.world.settings());
    AddPond(river, {.current = kAxisX * speed});
    const BodyId body = river.Add(raft, OfDensity(500, {-40, 0, 0}));
    river.Run(600);
    EXPECT_NEAR(river.Velocity(body).x, speed, 0.01 * speed);
  }
}

TEST_P(Floating, FoamComesToRestAtAnyRate) {
  for (const double rate : {20, 60}) {
    Stage pool({.tick_rate_hz = rate, .planar = GetParam()});
    AddPond(pool);
    const BodyId sheet = pool.Add(Box{{0.5, 0.01, 0.5}},
                                  OfDensity(30, {0, -1, 0}, Turn(kAxisZ, 0.1)));
    const BodyId ball = pool.Add(Sphere{0.2}, OfDensity(5, {10, 2, 0}));
    pool.Run(20 * static_cast<int>(rate), [&] {
      ASSERT_LT(std::max(pool.Position(sheet).y, pool.Position(ball).y), 2.01);
    });
    EXPECT_NEAR(pool.Position(sheet).y, 0.0094, 0.02) << rate;
    EXPECT_NEAR(pool.Position(ball).y, 0.185, 0.02) << rate;
  }
}

TEST_P(Floating, RisingWaterWakesWhatLiesOnTheBottom) {
  stage.AddFloor();
  const BodyId body = stage.Add(raft, OfDensity(500, {0, 0.25, 0}));
  stage.Run(60);
  ASSERT_TRUE(stage.world.idle());
  stage.AddStatic(Plane(), {.at = {0, 3, 0},
                            .collider = {{.sensor = true, .water = Water()}}});
  stage.Run(900);
  EXPECT_NEAR(stage.Position(body).y, 3, 0.01);
}

INSTANTIATE_TEST_SUITE_P(Worlds, Floating, testing::Bool());

BodyId AddField(Stage& stage, const Field& field, double radius = 1e4) {
  return stage.AddStatic(Sphere{radius},
                         {.collider = {{.sensor = true, .field = field}}});
}

TEST(Fields, AirGivesABallItsTerminalSpeed) {
  Stage stage;
  AddField(stage, {.air = {{.drag_coefficient = 0.47, .wind = {3, 0, 0}}}});
  const BodyId ball = stage.Add(Sphere{0.1}, {.properties = Weighing(1)});
  stage.Run(1800);
  EXPECT_NEAR(stage.Velocity(ball).y, -33.3, 0.1);
  EXPECT_NEAR(stage.Velocity(ball).x, 3, 0.01);
}

TEST(Fields, APlanetHoldsAnOrbit) {
  Stage stage({.gravity = {}});
  AddField(stage, {.radial_acceleration = 25, .planet_radius = 2});
  const BodyId moon = stage.Add(
      Sphere{0.1}, {.at = {10, 0, 0}, .velocity = {0, std::sqrt(10), 0}});
  stage.Run(5 * 1192,
            [&] { ASSERT_NEAR(Norm(stage.Position(moon)), 10, 0.02); });
  EXPECT_LT(Norm(stage.Position(moon) - Vector3{10, 0, 0}), 0.15);
}

TEST(Fields, ActOnlyInsideAndLetBodiesSleepOnAPlanet) {
  Stage stage({.gravity = {}});
  stage.AddStatic(Sphere{20});
  AddField(stage, {.radial_acceleration = 5}, 30);
  const BodyId near = stage.Add(kCube, {.at = {22, 0, 0}});
  const BodyId far = stage.Add(kCube, {.at = {25, 25, 0}});
  stage.Run(300);
  EXPECT_NEAR(stage.Position(near).x, 20.5, 0.01);
  EXPECT_EQ(stage.Position(far), (Vector3{25, 25, 0}));
  EXPECT_TRUE(stage.world.idle());
}

TEST(Fields, AUniformOneTurnsWithItsCollider) {
  Stage stage({.gravity = {}});
  stage.AddStatic(
      Box{{50, 50, 50}},
      {.rotation = Turn(kAxisZ, kHalfTurn / 2),
       .collider = {{.sensor = true, .field = {{.acceleration = {2, 0, 0}}}}}});
  const BodyId body = stage.Add(kCube, {.properties = {.gravity_scale = 0.5}});
  stage.Run(60);
  EXPECT_LT(Norm(stage.Velocity(body) - kAxisY), 1e-4);
}

}  // namespace

}  // namespace physd
