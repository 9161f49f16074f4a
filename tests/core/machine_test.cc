// Gears, racks, pulleys, wheel joints and drives, and what joints report.
#include <cmath>

#include "gtest/gtest.h"
#include "tests/core/actors.h"
#include "tests/core/measures.h"

namespace physd {
namespace {

class Machines : public testing::TestWithParam<bool> {
 protected:
  struct Wheel {
    BodyId body;
    JointId hinge;
  };

  // A limit that is never reached makes the hinge count its turns.
  Wheel AddWheel(const Vector3& at, double radius, BodyId carrier = {},
                 std::optional<Motor> motor = {}) {
    const BodyId body =
        stage.Add(Sphere{radius}, {.at = at, .collider = {{.filter = kAlone}}});
    const Vector3 origin =
        carrier == BodyId{} ? Vector3() : stage.Position(carrier);
    return {body, stage.Join({.body_a = carrier,
                              .body_b = body,
                              .frame_a = {at - origin},
                              .kind = RevoluteJoint{
                                  {.limit = {{.max = 1e8}}, .motor = motor}}})};
  }
  double AngleOf(const Wheel& wheel) const {
    return Must(stage.world.GetJointState(wheel.hinge)).angles.z;
  }

  // 2 kg and 0.5 m, level, and pinned at its end.
  BodyId AddArm(const JointKind& kind, const JointDrive& drive) {
    const BodyId arm =
        stage.Add(Box{{0.25, 0.04, 0.04}},
                  {.at = {0.25, 0, 0}, .properties = Weighing(2)});
    shoulder = stage.Join({.body_b = arm,
                           .frame_b = {{-0.25, 0, 0}},
                           .kind = kind,
                           .drive = drive});
    return arm;
  }

  Stage stage{{.planar = GetParam()}};
  JointId shoulder{};
};

TEST_P(Machines, AGearKeepsItsRatioOverAThousandTurns) {
  const Wheel small = AddWheel({}, 0.1, {}, Motor{20 * kHalfTurn});
  const Wheel large = AddWheel({0.4, 0, 0}, 0.3);
  stage.Join(
      {.body_a = small.body, .body_b = large.body, .kind = GearJoint{3}});
  stage.Run(6000);
  EXPECT_NEAR(AngleOf(small) / (2 * kHalfTurn), 1000, 1);
  const double slip = AngleAboutZ(stage[small.body].pose.rotation) +
                      3 * AngleAboutZ(stage[large.body].pose.rotation);
  EXPECT_NEAR(std::remainder(slip, 2 * kHalfTurn), 0, 0.1 * kHalfTurn / 180);
  EXPECT_NEAR(AngleOf(small) + 3 * AngleOf(large), 0, 0.01);
}

TEST_P(Machines, AGearIsMeasuredAgainstWhatCarriesIt) {
  const Wheel frame = AddWheel({}, 1, {}, Motor{1});
  const Wheel first = AddWheel({0.5, 0, 0}, 0.3, frame.body, Motor{4});
  const Wheel second = AddWheel({-0.5, 0, 0}, 0.3, frame.body);
  stage.Join(
      {.body_a = first.body, .body_b = second.body, .kind = GearJoint{2}});
  stage.Run(120);
  EXPECT_NEAR(stage.Spin(second.body).z, 1 - 2, 0.01);
}

TEST_P(Machines, ARackLiftsAWeightWithTheTorqueThatItsRadiusGives) {
  const Wheel pinion = AddWheel({}, 0.2, {}, Motor{2});
  const Pose upright = {{}, Turn(kAxisZ, kHalfTurn / 2)};
  const BodyId rack =
      stage.Add(kCube, {.at = kAxisX, .properties = Weighing(50)});
  const JointId slider = stage.Join({.body_b = rack,
                                     .frame_a = {kAxisX, upright.rotation},
                                     .frame_b = upright,
                                     .kind = PrismaticJoint()});
  const JointId teeth = stage.Join({.body_a = pinion.body,
                                    .body_b = rack,
                                    .frame_b = upright,
                                    .kind = RackJoint{0.2}});
  stage.Run(180);
  const JointState travel = Must(stage.world.GetJointState(slider));
  EXPECT_NEAR(travel.pose.position.x, 0.2 * AngleOf(pinion), 0.002);
  EXPECT_NEAR(travel.linear_velocity.x, 0.4, 0.002);
  EXPECT_NEAR(Must(stage.world.GetJointLoad(teeth)).force.y, 50 * kGravity, 2);
  EXPECT_NEAR(Must(stage.world.GetJointLoad(pinion.hinge)).torque.z,
              0.2 * 50 * kGravity, 0.5);
}

TEST_P(Machines, AnAtwoodMachineMovesAsNewtonSays) {
  const BodyId heavy =
      stage.Add(Sphere{0.1}, {.at = {-1, 0, 0}, .properties = Weighing(2)});
  const BodyId light =
      stage.Add(Sphere{0.1}, {.at = {1, 0, 0}, .properties = Weighing(1)});
  JointDefinition rope = {.body_a = heavy,
                          .body_b = light,
                          .kind = PulleyJoint{{-1, 10, 0}, {1, 10, 0}}};
  rope = Must(stage.world.GetJoint(stage.Join(rope)));
  EXPECT_NEAR(*std::get<PulleyJoint>(rope.kind).length, 20, 1e-5);
  stage.Run(60);
  EXPECT_NEAR(stage.Velocity(light).y, 3.27, 0.01);
  EXPECT_NEAR(Must(stage.world.GetJointLoad(rope.id)).force.y, 13.08, 0.05);
  Must(stage.world.SetVelocity(heavy, kAxisY * 5, {}));
  stage.Run(3);
  EXPECT_EQ(Must(stage.world.GetJointLoad(rope.id)).force, Vector3());
  rope.break_force = 10;
  Must(stage.world.UpdateJoint(rope));
  stage.Run(180);
  EXPECT_EQ(stage.Seen<JointBroken>().size(), 1);
}

TEST_P(Machines, ABlockAndTackleBalancesTwiceTheWeightAndSleeps) {
  const BodyId hand =
      stage.Add(Sphere{0.1}, {.at = {-1, 0, 0}, .properties = Weighing(1)});
  const BodyId load =
      stage.Add(Sphere{0.1}, {.at = {1, 0, 0}, .properties = Weighing(2)});
  stage.Join({.body_a = hand,
              .body_b = load,
              .kind = PulleyJoint{{-1, 3, 0}, {1, 3, 0}, 2}});
  stage.Run(120);
  EXPECT_NEAR(stage.Position(load).y, 0, 0.002);
  EXPECT_TRUE(stage.world.idle());
}

TEST_P(Machines, ACartOnWheelJointsSagsAndDrives) {
  stage.AddFloor(500);
  const BodyId chassis = stage.Add(
      Box{{1, 0.1, 0.6}}, {.at = {0, 0.6, 0}, .properties = Weighing(200)});
  const std::vector<double> sides =
      GetParam() ? std::vector{0.0} : std::vector{-0.7, 0.7};
  const Spring spring = {
      .softness = {.stiffness = 200 * kGravity / 0.05 / (2.0 * sides.size()),
                   .damping = 1000}};
  JointId joint{};
  for (const double x : {-0.9, 0.9}) {
    for (const double z : sides) {
      const BodyId wheel = stage.Add(
          Sphere{0.3}, {.at = {x, 0.3, z}, .properties = Weighing(15)});
      joint = stage.Join({.body_a = chassis,
                          .body_b = wheel,
                          .frame_a = {{x, -0.3, z}},
                          .kind = WheelJoint{.suspension = {.spring = spring},
                                             .spin = {.motor = {{-10, 100}}}}});
    }
  }
  stage.Run(300);
  const JointState state = Must(stage.world.GetJointState(joint));
  EXPECT_NEAR(stage.Velocity(chassis).x, 3, 0.05);
  EXPECT_NEAR(state.pose.position.y, 0.05, 0.003);
  EXPECT_NEAR(state.angular_velocity.z, -10, 0.05);
}

TEST_P(Machines, ADrivenArmDroopsByItsWeightOverItsStiffness) {
  for (const JointKind& kind :
       std::vector<JointKind>{RevoluteJoint(), SphericalJoint()}) {
    const BodyId arm = AddArm(
        kind,
        {.softness = {.stiffness = 1000, .damping = 40}, .strength = 0.5});
    stage.Run(120);
    EXPECT_NEAR(AngleAboutZ(stage[arm].pose.rotation) * 180 / kHalfTurn, -0.562,
                0.02);
    EXPECT_TRUE(stage[arm].sleeping);
    Must(stage.world.RemoveBody(arm));
  }
}

TEST_P(Machines, ADrivenArmFallsIfItsTorqueIsTooLittle) {
  for (const double torque : {4.8, 5.0}) {
    const BodyId arm = AddArm(
        SphericalJoint(),
        {.softness = {.stiffness = 500, .damping = 20}, .max_torque = torque});
    stage.Run(120);
    EXPECT_EQ(AngleAboutZ(stage[arm].pose.rotation) < -0.15, torque < 4.9);
    Must(stage.world.RemoveBody(arm));
  }
}

TEST_P(Machines, ADriveReachesAnyPose) {
  Draws draws(1);
  Must(stage.world.SetSettings({.gravity = {}, .planar = GetParam()}));
  AddArm(SphericalJoint(), {});
  for (int round = 0; round < 12; ++round) {
    JointDefinition joint = Must(stage.world.GetJoint(shoulder));
    const Quaternion target = joint.drive->target = Turn(
        GetParam() ? kAxisZ : draws.Direction(false), draws.Between(-2.2, 2.2));
    Must(stage.world.UpdateJoint(joint));
    stage.Run(60);
    const Quaternion now =
        Must(stage.world.GetJointState(shoulder)).pose.rotation;
    for (const Vector3& axis : {kAxisX, kAxisY})
      EXPECT_LT(Norm(Turned(now, axis) - Turned(target, axis)), 0.01) << round;
  }
}

TEST_P(Machines, DrivesKeepAngularMomentumInFreeFall) {
  std::vector<BodyId> bones;
  for (int i = 0; i < 4; ++i) {
    bones.push_back(stage.Add(
        Sphere{0.2}, {.at = {0.4 * i, 0, 0},
                      .velocity = {0, 0.8 * (i - 1.5), 0},
                      .spin = {0, 0, 2},
                      .properties = {.mass = {.mass = 3}, .group = 1}}));
    if (i > 0)
      stage.Join(
          {.body_a = bones[i - 1],
           .body_b = bones[i],
           .frame_a = {{0.2, 0, 0}},
           .frame_b = {{-0.2, 0, 0}},
           .kind = SphericalJoint(),
           .drive = {{.target = Turn(
                          GetParam() ? kAxisZ : Vector3{1.0 * i, 1, 1}, 0.8),
                      .softness = {.frequency_hz = 2, .damping_ratio = 1}}}});
  }
  const auto momentum = [&] {
    Vector3 center;
    Vector3 sum;
    for (const BodyId bone : bones)
      center = center + stage.Position(bone) * 0.25;
    for (const BodyId bone : bones)
      sum = sum +
            Cross(stage.Position(bone) - center, stage.Velocity(bone)) * 3 +
            stage.Spin(bone) * Must(stage.world.GetMass(bone)).inertia.z;
    return sum;
  };
  const Vector3 before = momentum();
  stage.Run(60);
  EXPECT_LT(Norm(momentum() - before), 0.01 * Norm(before));
}

INSTANTIATE_TEST_SUITE_P(Worlds, Machines, testing::Bool());

TEST(WheelJoints, SteerAboutTheChassisWhileTheyRoll) {
  Stage stage({.gravity = {}});
  const BodyId wheel = stage.Add(Sphere{0.3});
  const JointId joint = stage.Join(
      {.body_b = wheel,
       .kind = WheelJoint{
           .steering = {.spring = {{.target = 0.5,
                                    .softness = {.frequency_hz = 10,
                                                 .damping_ratio = 1}}}},
           .spin = {.motor = {{7}}}}});
  stage.Run(100);
  EXPECT_NEAR(Must(stage.world.GetJointState(joint)).angles.y, 0.5, 0.01);
  EXPECT_LT(Norm(stage.Spin(wheel) - Turned(Turn(kAxisY, 0.5), kAxisZ) * 7),
            0.1);
}

}  // namespace

}  // namespace physd
