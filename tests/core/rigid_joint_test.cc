// Joints under loads, drives and edits that would pull a soft solver apart.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tests/core/measures.h"
#include "tests/core/stage.h"

namespace physd {

namespace {

constexpr Box kArm = {{0.4, 0.05, 0.05}};

// Links of 1 kg along x from the origin, and a ball. Returns the ball.
BodyId AddChain(Stage& stage, int links, double length, double load) {
  const double half = length / links / 2;
  BodyId last{};
  for (int i = 0; i <= links; ++i) {
    const Prop prop = {.at = kAxisX * ((2 * i + 1) * half),
                       .properties = Weighing(i < links ? 1 : load),
                       .collider = {{.filter = kAlone}}};
    const BodyId body = i < links
                            ? stage.Add(Box{{half, half / 4, half / 4}}, prop)
                            : stage.Add(Sphere{half}, prop);
    stage.Join({.body_a = last,
                .body_b = body,
                .frame_a = {kAxisX * (i > 0 ? half : 0)},
                .frame_b = {kAxisX * -half},
                .kind = stage.world.settings().planar
                            ? JointKind(RevoluteJoint())
                            : SphericalJoint()});
    last = body;
  }
  return last;
}

TEST(RigidJoints, ChainKeepsItsLengthAndItsSwingUnderAThousandLinks) {
  for (const double rate : {20, 60}) {
    for (const bool planar : {false, true}) {
      Stage stage({.tick_rate_hz = rate, .planar = planar});
      const BodyId ball = AddChain(stage, 20, 5, 1000);
      double farthest = 0;
      double highest = -9;
      stage.Run(4 * rate, [&] {
        farthest = std::max(farthest, Norm(stage.Position(ball)));
        if (stage.Position(ball).x < 0)
          highest = std::max(highest, stage.Position(ball).y);
      });
      EXPECT_NEAR(farthest, 5.125, 0.005) << rate;
      EXPECT_NEAR(highest, -0.1, 0.1) << rate;
    }
  }
}

TEST(RigidJoints, ChainsOfAnySizeKeepTheirLength) {
  for (const double link : {0.01, 0.1, 10.0}) {
    for (const double load : {1, 30, 1000}) {
      Stage stage({.tick_rate_hz = 20});
      const BodyId ball = AddChain(stage, 10, 10 * link, load);
      double farthest = 0;
      stage.Run(120, [&] {
        farthest = std::max(farthest, Norm(stage.Position(ball)));
      });
      EXPECT_LT(farthest / (10.5 * link), 1.02) << link << " " << load;
    }
  }
}

TEST(RigidJoints, SlackTetherSnapsTautWithoutStretchingOrRecoil) {
  Stage stage({.tick_rate_hz = 30, .gravity = {}});
  const BodyId ball = AddChain(stage, 10, 5, 1000);
  Must(stage.world.SetVelocity(stage.world.BodyIds()[4], kAxisY * 5, {}));
  stage.Run(2);
  Must(stage.world.SetVelocity(ball, Vector3{-2, 0.2, 0}, {}));
  stage.Run(30);
  ASSERT_LT(Norm(stage.Position(ball)), 4.5);
  Must(stage.world.SetVelocity(ball, kAxisX * 20, {}));
  const double energy = TotalEnergy(stage);
  stage.Run(30, [&] {
    ASSERT_LT(Norm(stage.Position(ball)), 5.25 * 1.01);
    ASSERT_LT(TotalEnergy(stage), 1.01 * energy);
  });
}

TEST(RigidJoints, RodsBetweenPointMassesHoldATonne) {
  Stage stage({.tick_rate_hz = 30});
  BodyId last{};
  for (int i = 1; i <= 10; ++i) {
    const BodyId bead = stage.Add(
        Sphere{0.05},
        {.at = kAxisX * (0.3 * i), .properties = Weighing(i < 10 ? 1 : 1000)});
    stage.Join({.body_a = std::exchange(last, bead),
                .body_b = bead,
                .kind = DistanceJoint{0.3}});
  }
  const double energy = TotalEnergy(stage);
  stage.Run(150, [&] {
    ASSERT_LT(Norm(stage.Position(last)), 3.01);
    ASSERT_LT(TotalEnergy(stage), energy + 0.01 * 1000 * kGravity);
  });
}

TEST(RigidJoints, LightBracketHoldsASignAndReportsItsMoment) {
  Stage stage({.tick_rate_hz = 20});
  const BodyId bracket = stage.Add(
      Box{{0.1, 0.1, 0.1}}, {.at = {0.1, 0, 0}, .properties = Weighing(1)});
  const BodyId sign = stage.Add(
      Box{{0.5, 0.3, 0.3}}, {.at = {0.7, 0, 0}, .properties = Weighing(1000)});
  const JointId root =
      stage.Join({.body_b = bracket, .frame_b = {{-0.1, 0, 0}}});
  stage.Join({.body_a = bracket,
              .body_b = sign,
              .frame_a = {{0.1, 0, 0}},
              .frame_b = {{-0.5, 0, 0}}});
  stage.Run(40, [&] { ASSERT_GT(stage.Position(sign).y, -0.001); });
  const JointLoad load = Must(stage.world.GetJointLoad(root));
  EXPECT_NEAR(load.force.y, 1001 * kGravity, 10);
  EXPECT_NEAR(load.torque.z, 700.1 * kGravity, 10);
  EXPECT_TRUE(stage[sign].sleeping);
}

// The door is light beside what is welded to it, so the direct solver has the
// hinges.
TEST(RigidJoints, RedundantHingesLeaveADoorFree) {
  for (const double misalignment : {0.0, 0.001}) {
    Stage stage({.gravity = {0, 0, -kGravity}});
    const BodyId door =
        stage.Add(Box{{0.5, 0.02, 1}}, {.at = {0.5, 0, 0},
                                        .velocity = {0, 0.5, 0},
                                        .spin = kAxisZ,
                                        .properties = Weighing(1)});
    const BodyId safe = stage.Add(kCube, {.at = {1, 0, 0},
                                          .velocity = kAxisY,
                                          .spin = kAxisZ,
                                          .properties = Weighing(500)});
    stage.Join({.body_a = door, .body_b = safe, .frame_a = {{0.5, 0, 0}}});
    for (const double z : {-0.8, 0.0, 0.8}) {
      stage.Join({.body_b = door,
                  .frame_a = {{z > 0 ? misalignment : 0, 0, z}},
                  .frame_b = {{-0.5, 0, z}},
                  .kind = RevoluteJoint(),
                  .break_force = 1e5});
    }
    stage.Run(120, [&] { ASSERT_EQ(stage.world.profile().direct_bodies, 2); });
    EXPECT_NEAR(stage.Spin(safe).z, 1, 0.05) << misalignment;
    EXPECT_TRUE(stage.Seen<JointBroken>().empty()) << misalignment;
  }
}

TEST(RigidJoints, LimitIsAStopWhateverDrivesIt) {
  const Limit limit = {.min = -0.5, .max = 0.5};
  const std::vector<std::pair<JointAxis, double>> drives = {
      {{.limit = limit, .motor = {{5}}}, 0},
      {{.limit = limit, .motor = {{5, 1e4}}}, 0},
      {{.limit = limit,
        .spring = {{.target = 3, .softness = {.stiffness = 1e5}}}},
       0},
      {{.limit = limit}, 1e4}};
  for (const double rate : {20, 60}) {
    for (size_t i = 0; i < drives.size(); ++i) {
      Stage stage({.tick_rate_hz = rate, .gravity = {}});
      const BodyId arm = stage.Add(
          kArm, {.at = {0.4, 0, 0},
                 .properties = {.mass = {.mass = 2},
                                .torque = kAxisZ * drives[i].second}});
      stage.Join({.body_b = arm,
                  .frame_b = {{-0.4, 0, 0}},
                  .kind = RevoluteJoint{drives[i].first}});
      stage.Run(rate, [&] {
        ASSERT_LT(AngleAboutZ(stage[arm].pose.rotation), 0.55) << i;
      });
      EXPECT_NEAR(AngleAboutZ(stage[arm].pose.rotation), 0.5, 0.02)
          << rate << " " << i;
    }
  }
}

TEST(RigidJoints, UnboundedMotorStallsAgainstTheFloor) {
  Stage stage;
  stage.AddFloor();
  const BodyId arm =
      stage.Add(kArm, {.at = {0.4, 0.3, 0}, .properties = Weighing(2)});
  stage.Join({.body_b = arm,
              .frame_a = {{0, 0.3, 0}},
              .frame_b = {{-0.4, 0, 0}},
              .kind = RevoluteJoint{{.motor = {{-2}}}}});
  stage.Run(180);
  // The corner at (0.8, -0.05) is on the floor at 0.321 rad.
  EXPECT_NEAR(AngleAboutZ(stage[arm].pose.rotation), -0.321, 0.03);
  EXPECT_LT(Norm(stage.Velocity(arm)), 0.2);
}

TEST(RigidJoints, WeldThatIsMadeAskewTurnsAtABoundedSpeed) {
  Stage stage({.gravity = {}});
  const BodyId body = stage.Add(kCube, {.rotation = Turn(kAxisZ, 2)});
  stage.Join({.body_b = body});
  double last = 2;
  stage.Run(60, [&] {
    const double angle = AngleAboutZ(stage[body].pose.rotation);
    ASSERT_LT(60 * std::abs(angle - std::exchange(last, angle)), 11);
  });
  EXPECT_NEAR(last, 0, 1e-3);
}

TEST(RigidJoints, LimitOnASpunWheelDoesNotUnwindIt) {
  Stage stage({.gravity = {}});
  const BodyId wheel = stage.Add(kCube);
  JointDefinition joint = {.body_b = wheel,
                           .kind = RevoluteJoint{{.motor = {{10}}}}};
  joint.id = stage.Join(joint);
  stage.Run(600);
  joint.kind =
      RevoluteJoint{{.limit = {{.min = -0.1, .max = 0.1}}, .motor = {{0}}}};
  Must(stage.world.UpdateJoint(joint));
  stage.Run(40);
  EXPECT_LT(std::abs(std::remainder(AngleAboutZ(stage[wheel].pose.rotation),
                                    2 * kHalfTurn)),
            0.11);
  EXPECT_LT(Norm(stage.Spin(wheel)), 0.05);
}

// Its moment is m r^2 / 2.
TEST(RigidJoints, ThinShaftHasItsTrueInertia) {
  Stage stage({.gravity = {}});
  const BodyId shaft =
      stage.Add(Cylinder{0.01, 0.01, 1}, {.properties = Weighing(5)});
  const Pose along_y = {{}, Turn(kAxisX, -kHalfTurn / 2)};
  stage.Join({.body_b = shaft,
              .frame_a = along_y,
              .frame_b = along_y,
              .kind = RevoluteJoint{{.motor = {{100, 0.002}}}}});
  stage.Run(60);
  EXPECT_NEAR(stage.Spin(shaft).y, 8, 0.05);
}

// Four wheels on one joint each: sprung along y, steered about y, and free
// about z.
BodyId AddCar(Stage& stage, double steering) {
  const Vector3 velocity = {5, 0, 0};
  const BodyId chassis = stage.Add(
      Box{{2, 0.25, 0.6}},
      {.at = {0, 0.65, 0}, .velocity = velocity, .properties = Weighing(1200)});
  for (const double x : {1.4, -1.4}) {
    for (const double z : {1, -1}) {
      const double angle = x > 0 ? steering : 0;
      const BodyId wheel =
          stage.Add(Sphere{0.35}, {.at = {x, 0.35, z},
                                   .velocity = velocity,
                                   .spin = {0, 0, -5 / 0.35},
                                   .properties = Weighing(20)});
      SixAxisJoint kind = {.linear_locked = {true, false, true},
                           .angular_locked = {true, false, false}};
      kind.linear[1].spring = {.softness = {.stiffness = 6e4, .damping = 4e3}};
      kind.angular[1].limit = {.min = angle - 0.001, .max = angle + 0.001};
      stage.Join({.body_a = chassis,
                  .body_b = wheel,
                  .frame_a = {{x, -0.3, z}},
                  .kind = kind});
    }
  }
  return chassis;
}

// A car turns at speed * tan(steering) / wheelbase.
TEST(RigidJoints, SixAxisWheelsSteerThroughWholeTurns) {
  for (const double rate : {20, 60}) {
    for (const double steering : {0.0, 0.2}) {
      Stage stage({.tick_rate_hz = rate});
      stage.material.friction = 1;
      stage.AddFloor(200);
      const BodyId chassis = AddCar(stage, steering);
      stage.Run(6 * rate,
                [&] { ASSERT_LT(Norm(stage.Velocity(chassis)), 5.1); });
      const double speed = Norm(stage.Velocity(chassis));
      EXPECT_GT(speed, steering == 0 ? 4.9 : 3) << rate;
      EXPECT_NEAR(stage.Spin(chassis).y, speed * std::tan(steering) / 2.8, 0.03)
          << rate;
    }
  }
}

TEST(RigidJoints, SixAxisJointIsSoundAboutEveryAxle) {
  const std::array<Vector3, 3> axes = {kAxisX, kAxisY, kAxisZ};
  for (int axle = 0; axle < 3; ++axle) {
    for (const int offset : {1, 2}) {
      for (const bool steered : {false, true}) {
        const int steering = (axle + offset) % 3;
        Stage stage({.gravity = {}});
        const Quaternion turned = Turn(axes[steering], steered ? 0.3 : 0);
        const Vector3 spin = Turned(turned, axes[axle]) * 10;
        const BodyId wheel =
            stage.Add(Sphere{0.3}, {.rotation = turned, .spin = spin});
        SixAxisJoint kind = {.linear_locked = {true, true, true}};
        kind.angular_locked[3 - axle - steering] = true;
        if (steered) kind.angular[steering].limit = {.min = 0.29, .max = 0.31};
        stage.Join({.body_b = wheel, .kind = kind});
        stage.Run(120, [&] {
          ASSERT_LT(Norm(stage.Spin(wheel) - spin), 0.01) << axle << steering;
        });
      }
    }
  }
}

}  // namespace

}  // namespace physd
