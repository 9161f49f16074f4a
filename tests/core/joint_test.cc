#include <algorithm>
#include <cmath>
#include <utility>

#include "gtest/gtest.h"
#include "tests/core/stage.h"

namespace physd {
namespace {

constexpr BodyProperties kTwoKilograms = {.mass = {.mass = 2}};

TEST(Joints, FixedOneReportsTheLoadOfACantilever) {
  Stage stage;
  const BodyId beam = stage.Add(Box{{1, 0.1, 0.1}},
                                {.at = {1, 0, 0}, .properties = kTwoKilograms});
  const JointId joint = stage.Join({.body_b = beam, .frame_b = {{-1, 0, 0}}});
  stage.Run(120);
  const JointLoad load = Must(stage.world.GetJointLoad(joint));
  EXPECT_LT(Norm(load.force - Vector3{0, 2 * kGravity, 0}), 0.05);
  EXPECT_LT(Norm(load.torque - Vector3{0, 0, 2 * kGravity}), 0.05);
  EXPECT_LT(Norm(stage.Position(beam) - kAxisX), 0.002);
}

TEST(Joints, BreakPastTheirThreshold) {
  for (const double strength : {15.0, 30.0}) {
    Stage stage;
    const BodyId weight =
        stage.Add(kCube, {.at = {0, -1, 0}, .properties = kTwoKilograms});
    stage.Join(
        {.body_b = weight, .kind = DistanceJoint{1}, .break_force = strength});
    const BodyId beam =
        stage.Add(kCube, {.at = {1, 0, 5}, .properties = kTwoKilograms});
    stage.Join({.body_b = beam,
                .frame_a = {{0, 0, 5}},
                .frame_b = {{-1, 0, 0}},
                .break_torque = strength});
    stage.Run(60);
    EXPECT_EQ(stage.Seen<JointBroken>().size(), strength < 20 ? 2 : 0);
    EXPECT_EQ(stage.Position(weight).y < -4, strength < 20);
  }
}

TEST(Joints, RopeIsSlackUntilItIsTaut) {
  Stage stage;
  const BodyId ball = stage.Add(Sphere{0.1}, {.at = {0, -1, 0}});
  stage.Join(
      {.body_b = ball, .kind = DistanceJoint{.axis = {.limit = {{.max = 3}}}}});
  stage.Run(30);
  EXPECT_NEAR(stage.Velocity(ball).y, -kGravity / 2, 1e-3);
  stage.Run(60, [&] { ASSERT_GT(stage.Position(ball).y, -3.003); });
  EXPECT_NEAR(stage.Position(ball).y, -3, 0.003);
}

TEST(Joints, WidePendulumKeepsItsEnergy) {
  for (const JointKind& kind :
       std::vector<JointKind>{RevoluteJoint(), SphericalJoint()}) {
    Stage stage;
    const BodyId bob = stage.Add(Sphere{0.2}, {.at = {2, 0, 0}});
    stage.Join({.body_b = bob, .frame_b = {{-2, 0, 0}}, .kind = kind});
    stage.Run(120);
    double highest = -2;
    stage.Run(120, [&] { highest = std::max(highest, stage.Position(bob).y); });
    EXPECT_NEAR(highest, -0.05, 0.06);
  }
}

TEST(Joints, SpringsSagAsHookeSays) {
  const double omega = 2 * kHalfTurn * 1.5;
  for (const auto& [softness, sag] :
       {std::pair{Softness{.stiffness = 100, .damping = 20},
                  2 * kGravity / 100},
        {Softness{.stiffness = 100, .damping = 20, .per_unit_mass = true},
         kGravity / 100},
        {Softness{.frequency_hz = 1.5, .damping_ratio = 1},
         kGravity / (omega * omega)}}) {
    Stage stage({.disable_sleeping = true});
    const Quaternion upright = Turn(kAxisZ, kHalfTurn / 2);
    const BodyId sprung = stage.Add(Sphere{0.1}, {.properties = kTwoKilograms});
    stage.Join({.body_b = sprung,
                .frame_a = {{}, upright},
                .frame_b = {{}, upright},
                .kind = PrismaticJoint{{.spring = {{.softness = softness}}}}});
    const BodyId welded =
        stage.Add(Sphere{0.1}, {.at = {3, 0, 0}, .properties = kTwoKilograms});
    stage.Join({.body_b = welded,
                .frame_a = {{3, 0, 0}},
                .linear_softness = softness});
    const BodyId stopped =
        stage.Add(Sphere{0.1}, {.at = {6, 0, 0}, .properties = kTwoKilograms});
    stage.Join(
        {.body_b = stopped,
         .frame_a = {{6, 0, 0}},
         .kind = SixAxisJoint{
             .linear = {
                 {{}, {.limit = {{.min = -1, .softness = softness}}}, {}}}}});
    stage.Run(300);
    EXPECT_NEAR(stage.Position(sprung).y, -sag, 0.002);
    EXPECT_NEAR(stage.Position(welded).y, -sag, 0.002);
    EXPECT_NEAR(stage.Position(stopped).y, -1 - sag, 0.002);
  }
}

TEST(Joints, MotorAcceleratesAsItsTorqueAllows) {
  Stage stage({.gravity = {}});
  const BodyId wheel = stage.Add(kCube, {.properties = {.mass = {.mass = 6}}});
  JointDefinition joint = {
      .body_b = wheel,
      .kind =
          RevoluteJoint{{.motor = {{.target_velocity = 5, .max_force = 3}}}}};
  joint.id = stage.Join(joint);
  stage.Run(60);
  EXPECT_NEAR(stage.Spin(wheel).z, 3, 0.01);
  stage.Run(60);
  EXPECT_NEAR(stage.Spin(wheel).z, 5, 1e-3);
  joint.kind = RevoluteJoint{{.motor = {{.target_velocity = -0.01}}}};
  Must(stage.world.UpdateJoint(joint));
  stage.Run(90);
  EXPECT_NEAR(stage.Spin(wheel).z, -0.01, 1e-5);
}

TEST(Joints, HingeLimitCountsWholeTurns) {
  Stage stage({.gravity = {}});
  const BodyId wheel = stage.Add(kCube, {.spin = {0, 0, 10}});
  stage.Join({.body_b = wheel,
              .kind = RevoluteJoint{
                  {.limit = {{.min = 0, .max = 4 * kHalfTurn + 1}}}}});
  stage.Run(70);
  EXPECT_NEAR(stage.Spin(wheel).z, 10, 0.01);
  stage.Run(30);
  EXPECT_NEAR(AngleAboutZ(stage[wheel].pose.rotation), 1, 0.01);
}

TEST(Joints, BallJointStaysInItsConeAndTwistRange) {
  Stage stage;
  const BodyId limb = stage.Add(
      Box{{0.5, 0.1, 0.1}},
      {.at = {0.5, 0, 0},
       .velocity = {0, 1, 2},
       .properties = {.angular_damping = 3, .torque = {0.005, 0, 0}}});
  stage.Join({.body_b = limb,
              .frame_b = {{-0.5, 0, 0}},
              .kind = SphericalJoint{{.limit = {{.max = 0.6}}},
                                     {.limit = {{.min = -0.2, .max = 0.3}}}}});
  const auto swing = [&] {
    return std::acos(Turned(stage[limb].pose.rotation, kAxisX).x);
  };
  stage.Run(300, [&] { ASSERT_LT(swing(), 0.62); });
  EXPECT_NEAR(swing(), 0.6, 0.005);
  const Quaternion rotation = stage[limb].pose.rotation;
  EXPECT_NEAR(2 * std::atan2(rotation.x, rotation.w), 0.3, 0.005);
}

TEST(Joints, SixAxisOneFreesOnlyWhatItIsTold) {
  Stage stage({.gravity = {}});
  const BodyId body =
      stage.Add(kCube, {.velocity = {1, 2, 3}, .spin = {1, 2, 3}});
  stage.Join(
      {.body_b = body,
       .kind = SixAxisJoint{.linear_locked = {false, true, false},
                            .angular_locked = {true, false, true},
                            .radial_limits = {{.axes = {true, false, true},
                                               .limit = {.max = 2}}}}});
  stage.Run(20);
  EXPECT_LT(Norm(stage.Velocity(body) - Vector3{1, 0, 3}), 1e-3);
  EXPECT_LT(Norm(stage.Spin(body) - Vector3{0, 2, 0}), 1e-3);
  stage.Run(40);
  EXPECT_NEAR(Norm(stage.Position(body)), 2, 0.002);
}

TEST(Joints, FreePairKeepsItsMomentum) {
  Stage stage({.gravity = {}});
  const BodyId a = stage.Add(kCube, {.velocity = {0, 3, 1}});
  const BodyId b = stage.Add(kCube, {.at = {2, 0, 0}, .spin = {2, 0, 1}});
  stage.Join({.body_a = a,
              .body_b = b,
              .frame_a = {{1, 0, 0}},
              .frame_b = {{-1, 0, 0}},
              .kind = RevoluteJoint()});
  const auto angular_momentum = [&] {
    return Cross(stage.Position(a) - stage.Position(b),
                 stage.Velocity(a) - stage.Velocity(b)) *
               0.5 +
           (stage.Spin(a) + stage.Spin(b)) * (1.0 / 6);
  };
  const Vector3 before = angular_momentum();
  stage.Run(120);
  EXPECT_LT(Norm(stage.Velocity(a) + stage.Velocity(b) - Vector3{0, 3, 1}),
            1e-3);
  EXPECT_LT(Norm(angular_momentum() - before), 0.03 * Norm(before));
}

TEST(Joints, DominantBodyTowsWithoutSlowing) {
  Stage stage({.gravity = {}, .planar = true});
  const BodyId tug =
      stage.Add(kCube, {.velocity = {2, 0, 0}, .properties = {.dominance = 1}});
  const BodyId barge = stage.Add(
      kCube, {.at = {-3, 0, 0}, .properties = {.mass = {.mass = 900}}});
  stage.Join({.body_a = tug, .body_b = barge, .kind = DistanceJoint{3}});
  stage.Run(30);
  EXPECT_EQ(stage.Velocity(tug).x, 2);
  EXPECT_NEAR(stage.Velocity(barge).x, 2, 1e-3);
}

TEST(Joints, JoinedBodiesCollideOnlyIfAsked) {
  for (const bool collide : {false, true}) {
    Stage stage;
    const BodyId floor = stage.AddFloor();
    const BodyId cube = stage.Add(kCube, {.at = {0, 0.5, 0}});
    stage.Join({.body_a = floor,
                .body_b = cube,
                .kind = SixAxisJoint(),
                .collide_connected = collide});
    stage.Run(30);
    EXPECT_EQ(stage.Position(cube).y > 0, collide);
  }
}

TEST(Joints, PlanarCarDrivesAtItsWheelsRimSpeed) {
  Stage stage({.planar = true});
  stage.AddFloor();
  const BodyId chassis = stage.Add(Box{{1, 0.1}}, {.at = {0, 0.4, 0}});
  for (const double x : {-0.8, 0.8}) {
    stage.Join({.body_a = chassis,
                .body_b = stage.Add(Sphere{0.4}, {.at = {x, 0.4, 0}}),
                .frame_a = {{x, 0, 0}},
                .kind = RevoluteJoint{
                    {.motor = {{.target_velocity = -10, .max_force = 1}}}}});
  }
  stage.Run(240);
  EXPECT_NEAR(stage.Velocity(chassis).x, 4, 0.02);
}

std::vector<JointKind> TightJoints() {
  const JointAxis limited = {.limit = {{.min = -0.1, .max = 0.1}}};
  return {FixedJoint(), SphericalJoint(), RevoluteJoint(),
          PrismaticJoint{limited}, DistanceJoint{0.1}};
}

// A joint closes at 5 m/s, which the two bodies share.
TEST(Joints, TeleportedPartnerIsDrawnInAndNotFlung) {
  for (const JointKind& kind : TightJoints()) {
    Stage stage({.gravity = {}});
    const BodyId a = stage.Add(kCube);
    const BodyId b = stage.Add(kCube, {.at = kAxisY});
    stage.Join({.body_a = a, .body_b = b, .frame_a = {kAxisY}, .kind = kind});
    Must(stage.world.Teleport(b, {{6, 5, 6}}));
    double fastest = 0;
    Vector3 last = stage.Position(b);
    stage.Run(240, [&] {
      const Vector3 moved =
          stage.Position(b) - std::exchange(last, stage.Position(b));
      fastest = std::max(fastest, 60 * Norm(moved));
    });
    EXPECT_LT(fastest, 6) << kind.index();
    EXPECT_LT(Norm(stage.Position(b) - stage.Position(a)), 1.11)
        << kind.index();
  }
}

// At 60 rad/s and 2 m the load is over 700 g.
TEST(Joints, HoldALoadOnAFastRotor) {
  for (const JointKind& kind : TightJoints()) {
    Stage stage({.gravity = {}});
    const BodyId rotor = stage.AddKinematic(kCube, {.spin = {0, 0, 60}});
    const BodyId load = stage.Add(
        kCube, {.at = {2, 0, 0}, .velocity = {0, 120, 0}, .spin = {0, 0, 60}});
    stage.Join({.body_a = rotor,
                .body_b = load,
                .frame_a = {{2, 0, 0}},
                .kind = kind});
    stage.Run(300);
    EXPECT_NEAR(Norm(stage.Position(load)), 2, 0.15) << kind.index();
  }
}

TEST(Joints, HingeSpringRingsAtItsFrequencyWhereverTheMassIs) {
  for (const double arm : {0.0, 2.0}) {
    Stage stage({.gravity = {}});
    const BodyId door = stage.Add(kCube, {.at = {arm, 0, 0},
                                          .velocity = {0, 0.5 * arm, 0},
                                          .spin = {0, 0, 0.5}});
    stage.Join({.body_b = door,
                .frame_b = {{-arm, 0, 0}},
                .kind = RevoluteJoint{
                    {.spring = {{.softness = {.frequency_hz = 1}}}}}});
    stage.Run(15);
    EXPECT_NEAR(AngleAboutZ(stage[door].pose.rotation), 0.5 / (2 * kHalfTurn),
                0.004)
        << arm;
    EXPECT_NEAR(stage.Spin(door).z, 0, 0.03) << arm;
  }
}

}  // namespace
}  // namespace physd
