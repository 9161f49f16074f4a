// The planar kernels against mechanics, against the spatial ones, and against
// themselves at other widths.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <utility>
#include <vector>

#include "tests/core/stage.h"

namespace physd {
namespace {

constexpr BodyProperties kUnitMass = {.mass = {.mass = 1}};

Stage Flat(Vector3 gravity = {0, -kGravity, 0}) {
  return Stage({.gravity = gravity, .planar = true, .disable_sleeping = true});
}

// Gravity that is tilted, as if the floor were a slope.
Vector3 DownSlope(double angle) {
  return Vector3{std::sin(angle), -std::cos(angle), 0} * kGravity;
}

TEST(PlanarSolver, SlidesAndSticksByCoulombsLaw) {
  for (const double slope : {0.4, 0.5, 0.7}) {
    Stage stage = Flat(DownSlope(slope));
    stage.material.friction = 0.3;
    stage.material.static_friction = 0.6;
    stage.AddFloor();
    const BodyId box = stage.Add(Box{{1, 0.25, 0}}, {.at = {0, 0.25, 0}});
    stage.Run(30);
    const double before = stage.Velocity(box).x;
    stage.Run(60);
    const double sliding = kGravity * (std::sin(slope) - 0.3 * std::cos(slope));
    EXPECT_NEAR(stage.Velocity(box).x - before,
                std::tan(slope) > 0.6 ? sliding : 0, 0.02)
        << slope;
  }
}

// A disc's inertia is half of m r^2, so a third of the work goes into its spin.
TEST(PlanarSolver, RollsADiscAtTwoThirdsOfTheAcceleration) {
  Stage stage = Flat(DownSlope(0.3));
  stage.AddFloor();
  const BodyId disc = stage.Add(Sphere{0.5}, {.at = {0, 0.5, 0}});
  stage.Run(120);
  EXPECT_NEAR(stage.Velocity(disc).x, 2 * kGravity * std::sin(0.3) * 2 / 3,
              0.02);
  EXPECT_NEAR(stage.Spin(disc).z * -0.5, stage.Velocity(disc).x, 0.01);
}

TEST(PlanarSolver, StopsARollingDiscThatIsResisted) {
  Stage stage = Flat();
  stage.material.rolling_resistance = 0.1;
  stage.AddFloor();
  const BodyId disc = stage.Add(
      Sphere{1}, {.at = {0, 1, 0}, .velocity = {2, 0, 0}, .spin = {0, 0, -2}});
  stage.Run(60);
  EXPECT_NEAR(stage.Velocity(disc).x, 2 - 0.1 * kGravity * 2 / 3, 0.02);
  stage.Run(180);
  EXPECT_NEAR(stage.Velocity(disc).x, 0, 1e-3);
}

TEST(PlanarSolver, BouncesByNewtonsLawAndKeepsMomentum) {
  Stage stage = Flat({});
  stage.material.restitution = 0.5;
  const BodyId light =
      stage.Add(Sphere{0.5}, {.velocity = {4, 0, 0}, .properties = kUnitMass});
  const BodyId heavy = stage.Add(
      Sphere{0.5}, {.at = {2, 0, 0}, .properties = {.mass = {.mass = 3}}});
  stage.Run(60);
  EXPECT_NEAR(stage.Velocity(light).x, -0.5, 1e-3);
  EXPECT_NEAR(stage.Velocity(heavy).x, 1.5, 1e-3);
}

TEST(PlanarSolver, BringsALoadUpToItsConveyorsSpeed) {
  Stage stage = Flat();
  const BodyId box = stage.Add(kCube, {.at = {0, 0.5, 0}});
  stage.material.surface_velocity = {-3, 0, 0};
  stage.AddFloor();
  stage.Run(15);
  EXPECT_NEAR(stage.Velocity(box).x, -0.6 * kGravity / 4, 0.05);
  stage.Run(45);
  EXPECT_NEAR(stage.Velocity(box).x, -3, 1e-3);
}

TEST(PlanarSolver, HeedsDominanceAndLockedAxes) {
  Stage stage = Flat({});
  stage.material.friction = 0;
  const BodyId ram = stage.Add(
      Sphere{0.5}, {.velocity = {2, 0, 0}, .properties = {.dominance = 1}});
  const BodyId slider = stage.Add(
      kCube,
      {.at = {2, 0.3, 0},
       .properties = {.locked_axes = {.linear_y = true, .angular_z = true}}});
  stage.Run(90);
  EXPECT_EQ(stage.Velocity(ram).x, 2);
  EXPECT_NEAR(stage.Velocity(slider).x, 2, 0.02);
  EXPECT_EQ(stage.Position(slider).y, 0.3);
  EXPECT_EQ(stage.Spin(slider).z, 0);
}

// More loads than there are colours make the deck a hub.
TEST(PlanarSolver, HangsTheWeightOfALoadedDeckOnItsJoint) {
  Stage stage = Flat();
  const BodyId deck =
      stage.Add(Box{{60, 0.5, 0}}, {.properties = {.mass = {.mass = 400}}});
  const JointId weld = stage.Join({.body_b = deck, .kind = FixedJoint{}});
  for (int i = 0; i < 100; ++i)
    stage.Add(kCube, {.at = {1.1 * i - 54, 1, 0}, .properties = kUnitMass});
  stage.Run(120);
  const JointLoad load = Must(stage.world.GetJointLoad(weld));
  EXPECT_NEAR(std::abs(load.force.y), 500 * kGravity, 5);
  EXPECT_NEAR(std::abs(load.torque.z), 100 * 0.45 * kGravity, 5);
}

TEST(PlanarSolver, SwingsACompoundPendulumWithItsPeriod) {
  constexpr double kAngle = 0.1;
  Stage stage = Flat();
  const BodyId disc =
      stage.Add(Sphere{0.5}, {.at = {std::sin(kAngle), -std::cos(kAngle), 0},
                              .rotation = Turn(kAxisZ, kAngle)});
  stage.Join({.body_b = disc, .frame_b = {{0, 1, 0}}, .kind = RevoluteJoint{}});
  const double rate = std::sqrt(kGravity / (1 + 0.5 * 0.25));
  int tick = 0;
  stage.Run(240, [&] {
    EXPECT_NEAR(AngleAboutZ(stage[disc].pose.rotation),
                kAngle * std::cos(rate * ++tick / 60), 0.003);
  });
}

TEST(PlanarSolver, DrivesAMotorWithItsTorqueUpToItsLimit) {
  Stage stage = Flat({});
  const BodyId disc = stage.Add(Sphere{1}, {.properties = kUnitMass});
  stage.Join({.body_b = disc,
              .kind = RevoluteJoint{
                  {.limit = {{.min = -1, .max = 8}},
                   .motor = {{.target_velocity = 50, .max_force = 2}}}}});
  stage.Run(60);
  EXPECT_NEAR(stage.Spin(disc).z, 4, 1e-3);
  stage.Run(180);
  EXPECT_NEAR(AngleAboutZ(stage[disc].pose.rotation), 8 - 4 * kHalfTurn, 0.01);
}

TEST(PlanarSolver, SlidesAlongARailWithThePartOfGravityOnIt) {
  Stage stage = Flat();
  const Pose frame = {{}, Turn(kAxisZ, -0.5)};
  const BodyId box = stage.Add(kCube);
  stage.Join({.body_b = box,
              .frame_a = frame,
              .frame_b = frame,
              .kind = PrismaticJoint{}});
  stage.Run(60);
  const Vector3 expected =
      Turned(frame.rotation, kAxisX) * (kGravity * std::sin(0.5));
  EXPECT_LT(Norm(stage.Velocity(box) - expected), 0.01);
}

// An axle that lies in the plane forbids turning about z.
TEST(PlanarSolver, HoldsAHingeWhoseFramesLeaveThePlane) {
  Stage stage = Flat();
  const Quaternion tilt = Turn(kAxisY, kHalfTurn / 2);
  const BodyId arm = stage.Add(kCube, {.at = {1, 0, 0}});
  stage.Join({.body_b = arm,
              .frame_a = {{}, tilt},
              .frame_b = {{-1, 0, 0}, tilt},
              .kind = RevoluteJoint{}});
  stage.Run(60);
  EXPECT_LT(Norm(stage.Position(arm) - kAxisX), 0.01);
}

std::vector<JointKind> PlanarJointKinds() {
  const Limit range = {-0.4, 0.6};
  const Spring spring = {.target = 0.2, .softness = {2, 0.3}};
  return {FixedJoint{},
          DistanceJoint{.axis = {.limit = {{.max = 0.5}}}},
          DistanceJoint{1, {.spring = spring}},
          SphericalJoint{.swing = {.limit = {{.max = 0.5}}}},
          RevoluteJoint{},
          RevoluteJoint{{range, {{1, 3}}, spring}},
          PrismaticJoint{{.limit = range, .spring = spring}},
          SixAxisJoint{.linear_locked = {true, false, true},
                       .angular_locked = {false, true, true},
                       .linear = {{{}, {.limit = range}}}},
          SixAxisJoint{.linear_locked = {true, false, false},
                       .angular_locked = {false, false, true},
                       .radial_limits = {{.limit = {.max = 0.4}}}}};
}

TEST(PlanarSolver, MovesEachKindOfJointAsSpaceDoesWithLockedAxes) {
  const BodyProperties properties = {
      .mass = {.mass = 1, .inertia = {{0.3, 0.3, 0.3}}},
      .locked_axes = {.linear_z = true, .angular_x = true, .angular_y = true}};
  for (const JointKind& kind : PlanarJointKinds()) {
    const auto play = [&](bool planar) {
      Stage stage({.planar = planar, .disable_sleeping = true});
      stage.material.filter = {0, 0};
      const Quaternion turn = Turn(kAxisZ, 0.7);
      BodyId last{};
      for (int i = 0; i < 2; ++i) {
        const BodyId link = stage.Add(Sphere{0.5}, {.at = {i + 1.0, 0, 0},
                                                    .spin = {0, 0, 1},
                                                    .properties = properties});
        stage.Join({.body_a = last,
                    .body_b = link,
                    .frame_a = {{0.5, 0, 0}, turn},
                    .frame_b = {{-0.5, 0, 0}, turn},
                    .kind = kind});
        last = link;
      }
      stage.Run(45);
      return stage[last].pose;
    };
    const Pose flat = play(true);
    const Pose locked = play(false);
    EXPECT_LT(Norm(flat.position - locked.position), 2e-3) << kind.index();
    EXPECT_NEAR(flat.rotation.z, locked.rotation.z, 2e-3) << kind.index();
  }
}

// A heap of every material on a hub, with every joint, and a chain that needs
// the direct solver.
Stage MakePlanarYard() {
  Stage stage = Flat();
  stage.AddFloor(200);
  stage.AddKinematic(Box{{3, 0.2, 0}}, {.at = {0, 6, 0}, .spin = {0, 0, 1}});
  stage.Add(Box{{40, 0.5, 0}}, {.at = {0, 0.5, 0}});
  const std::vector<Shape> shapes = {stage.Make(Box{{0.4, 0.3, 0}}),
                                     stage.Make(Sphere{0.4}),
                                     stage.Make(Capsule{0.2, 0.2})};
  const std::vector<JointKind> kinds = PlanarJointKinds();
  BodyId last{};
  for (int i = 0; i < 1500; ++i) {
    stage.material.restitution = i % 5 == 0 ? 0.6 : 0;
    stage.material.rolling_resistance = i % 7 == 0 ? 0.05 : 0;
    stage.material.static_friction = i % 11 == 0 ? 0.9 : 0.6;
    stage.material.surface_velocity = {i % 97 == 0 ? 1.0 : 0, 0, 0};
    const int row = i / 150;
    const BodyId body =
        stage.Add(shapes[i % 3],
                  {.at = {i % 150 * 0.9 - 67, 1.45 + 0.85 * row, 0},
                   .properties = {.locked_axes = {.linear_x = i % 89 == 0}}});
    if (i % 5 == 1)
      stage.Join({.body_a = last,
                  .body_b = body,
                  .frame_a = {{0.45, 0, 0}},
                  .frame_b = {{-0.45, 0, 0}},
                  .kind = kinds[i / 5 % kinds.size()]});
    last = body;
  }
  last = {};
  for (int i = 0; i < 8; ++i) {
    const BodyId link = stage.Add(
        shapes[1], {.at = {101.0 + i, 20, 0},
                    .properties = {.mass = {.mass = i == 7 ? 1000 : 1}}});
    stage.Join(
        {.body_a = last,
         .body_b = link,
         .frame_a = {i == 0 ? Vector3{100.5, 20, 0} : Vector3{0.5, 0, 0}},
         .frame_b = {{-0.5, 0, 0}},
         .kind = RevoluteJoint{}});
    last = link;
  }
  return stage;
}

TEST(PlanarSolver, GivesTheSameBitsAtEveryWidthAndThreadCount) {
  const Stage yard = MakePlanarYard();
  const auto play = [&](Executor* executor) {
    Stage stage = yard;
    stage.executor = executor;
    stage.Run(50);
    EXPECT_GT(stage.world.profile().direct_bodies, 0);
    return std::pair(stage.world.StateHash(), stage.events);
  };
  const auto expected = play(nullptr);
  for (const int threads : {2, 5})
    EXPECT_TRUE(play(MakeThreadPool(threads).get()) == expected) << threads;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    EXPECT_TRUE(play(nullptr) == expected) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace physd
