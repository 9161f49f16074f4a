// What each command does, against mechanics.
#include <cmath>

#include "tests/server/service_test.h"

namespace physd::test {
namespace {

using Commands = ServiceTest;

TEST_F(Commands, SeeThoseBeforeThemInABatch) {
  Create(kNoGravity);
  Step(3);
  const auto applied =
      Apply({"add_shape { name: 'ball'" + kBall + "}",
             "add_body { id: 5 colliders { shape_name: 'ball' } }",
             "add_collider { id: 8 body_id: 5" + kCube + "}",
             "add_joint { body_b: 5 spherical {} }",
             "update_collider { id: 8 friction: 0.25 }"});
  EXPECT_TRUE(Holds(applied, R"(tick: 4 results {}
      results { id: 5 collider_ids: 2147483648 } results { id: 8 }
      results { id: 2147483648 } results {})"));
  EXPECT_TRUE(Holds(GetBody(5), R"(colliders { shape_name: 'ball' }
                                   colliders { id: 8 friction: 0.25 })"));
}

TEST_F(Commands, NeverReuseAnAssignedId) {
  Create("");
  const uint64_t first = Apply({"add_body {}"}).results(0).id();
  Apply({absl::StrCat("remove_body { id: ", first, "}")});
  EXPECT_GT(Apply({"add_body {}"}).results(0).id(), first);
}

TEST_F(Commands, SkipOnlyWhatIsMissing) {
  Create(SceneBody(1, kBall));
  EXPECT_TRUE(Holds(Apply({"wake_body { id: 9 }", "remove_body { id: 1 }",
                           "remove_collider { id: 1 }"},
                          "skip_missing: true"),
                    "results { skipped: true } results {} "
                    "results { skipped: true }"));
  EXPECT_EQ(GetWorld().body_count(), 0);
}

TEST_F(Commands, RemovingABodyTakesItsPartsAndEndsItsTouches) {
  Create(kFloor + SceneBody(2, kCube, At(0, 0.5)) +
         "joints { id: 3 body_b: 2 distance { limit { max: 9 } } }");
  Step(5);
  Apply({"remove_body { id: 2 }"});
  EXPECT_TRUE(Holds(GetWorld(), "body_count: 1 collider_count: 1"));
  EXPECT_EQ(GetWorld().joint_count(), 0);
  EXPECT_TRUE(Holds(Step(), R"(events { tick: 5 collision_ended {
      body_a: 1 body_b: 2 reason: END_REASON_REMOVED } })"));
}

TEST_F(Commands, RemovingAColliderOrAJointLetsABodyFall) {
  Create(kFloor + SceneBody(2, kCube, At(0, 0.5)) +
         SceneBody(3, kBall, At(0, 5, 70)) +
         "joints { id: 1 body_b: 3 frame_a {" + At(0, 5, 70) + "} fixed {} }");
  Step(120);
  Apply({"remove_collider { id: 1 }", "remove_joint { id: 1 }"});
  Step(60);
  EXPECT_NEAR(GetBody(2).linear_velocity().y(), -9.81, 0.01);
  EXPECT_NEAR(GetBody(3).linear_velocity().y(), -9.81, 0.01);
}

TEST_F(Commands, TeleportAndSetVelocityKeepWhatTheyOmit) {
  Create(kNoGravity + SceneBody(1, kBall, R"(rotation { z: 1 }
      linear_velocity { x: 1 } angular_velocity { y: 2 })"));
  Apply({"teleport { id: 1 position { y: 7 } }",
         "set_velocity { id: 1 linear { z: 3 } }"});
  EXPECT_TRUE(Holds(GetBody(1), R"(position { y: 7 } rotation { z: 1 }
      linear_velocity { z: 3 } angular_velocity { y: 2 })"));
  EXPECT_EQ(GetBody(1).linear_velocity().x(), 0);
}

TEST_F(Commands, ImpulsesChangeMomentum) {
  Create(kNoGravity + SceneBody(1, kBall));
  Apply({R"(apply_impulse { id: 1 impulse { y: 2 } point { x: 0.5 }
                            angular_impulse { x: 0.3 } })"});
  constexpr double kInertia = 0.4 * 0.5 * 0.5;
  const v1::Body ball = GetBody(1);
  EXPECT_NEAR(ball.linear_velocity().y(), 2, 1e-5);
  EXPECT_NEAR(ball.angular_velocity().z(), 0.5 * 2 / kInertia, 1e-4);
  EXPECT_NEAR(ball.angular_velocity().x(), 0.3 / kInertia, 1e-4);
}

TEST_F(Commands, AForceLastsUntilItIsChanged) {
  Create(kNoGravity + SceneBody(1, kBall));
  Apply({"update_body { id: 1 force { x: 3 } torque { z: 0.1 } }"});
  Step(30);
  Apply({"update_body { id: 1 name: 'pushed' }"});
  Step(30);
  Apply(
      {"update_body { id: 1 force {} } restore_defaults { paths: 'torque' }"});
  Step(30);
  EXPECT_NEAR(GetBody(1).linear_velocity().x(), 3, 1e-3);
  EXPECT_NEAR(GetBody(1).angular_velocity().z(), 1, 1e-3);
}

TEST_F(Commands, AKinematicBodyPushesOnItsWayToATarget) {
  Create(kNoGravity + SceneBody(1, kCube, "type: BODY_TYPE_KINEMATIC") +
         SceneBody(2, kBall, At(1.5)));
  Apply({"set_kinematic_target { id: 1 position { x: 2 } ticks: 60 }"});
  Step(30);
  EXPECT_NEAR(GetBody(1).position().x(), 1, 1e-4);
  Step(60);
  EXPECT_NEAR(GetBody(1).position().x(), 2, 1e-4);
  EXPECT_NEAR(GetBody(2).linear_velocity().x(), 2, 0.1);
}

TEST_F(Commands, WakeABody) {
  Create(kNoGravity + SceneBody(1, kBall));
  Step(60);
  ASSERT_TRUE(GetBody(1).sleeping());
  Apply({"wake_body { id: 1 }"});
  EXPECT_FALSE(GetBody(1).sleeping());
}

TEST_F(Commands, PutABodyToSleepInTheAir) {
  Create(SceneBody(1, kBall, At(0, 5)));
  Apply({"sleep_body { id: 1 }"});
  Step(30);
  EXPECT_TRUE(GetBody(1).sleeping());
  EXPECT_EQ(GetBody(1).position().y(), 5);
}

TEST_F(Commands, AResizedColliderKeepsItsTouch) {
  Create(kFloor + SceneBody(2, kBall, At(0, 0.5)));
  Step(60);
  Apply({"update_collider { id: 2 scale { x: 1.2 y: 1.2 z: 1.2 } }"});
  EXPECT_THAT(Step(1).events(), testing::IsEmpty());
  Step(120);
  EXPECT_NEAR(GetBody(2).position().y(), 0.6, 0.01);
  Apply({"update_collider { id: 2 shape { sphere { radius: 0.25 } } }"});
  Step(120);
  EXPECT_NEAR(GetBody(2).position().y(), 0.3, 0.01);
}

TEST_F(Commands, AnUnevenScaleIsWarnedOf) {
  Create(SceneBody(2, kBall));
  EXPECT_THAT(
      Apply({"update_collider { id: 2 scale { x: 2 y: 1 z: 1 } }"}).warnings(),
      testing::ElementsAre(testing::HasSubstr("collider 2")));
}

TEST_F(Commands, AShapeCanGoOnceNothingUsesIt) {
  Create("shapes { key: 'ball' value { sphere { radius: 1 } } }" +
         SceneBody(1, "shape_name: 'ball'"));
  const std::string remove = "remove_shape { name: 'ball' }";
  EXPECT_TRUE(Refused(StatusOf(&Stub::ApplyCommands, BatchOf({remove})),
                      kWrongState, "commands[0].remove_shape.name"));
  Apply({"remove_body { id: 1 }", remove,
         "add_shape { name: 'ball'" + kCube + "}",
         "add_body { id: 1 colliders { shape_name: 'ball' } }"});
  EXPECT_NEAR(GetBody(1).mass_properties().mass(), 1000, 1e-3);
}

TEST_F(Commands, AMotorCanBeAddedAndTakenOff) {
  Create(kNoGravity + SceneBody(1, kBall, "angular_damping: 20") +
         "joints { id: 1 body_b: 1 revolute {} }");
  Apply({"update_joint { id: 1 revolute { motor { target_velocity: 2 } } }"});
  Step(30);
  EXPECT_NEAR(GetBody(1).angular_velocity().z(), 2, 0.01);
  Apply(
      {"update_joint { id: 1 } restore_defaults { paths: 'revolute.motor' }"});
  Step(30);
  EXPECT_NEAR(GetBody(1).angular_velocity().z(), 0, 0.01);
}

TEST_F(Commands, AJointReportsItsLoadAndBreaksPastItsThreshold) {
  Create(SceneBody(1, kBall) + "joints { id: 4 body_b: 1 fixed {} }");
  Step(20);
  EXPECT_NEAR(GetJoint(4).force().y(), 9.81, 0.05);
  Apply({"update_joint { id: 4 break_force: 9 }"});
  EXPECT_TRUE(Holds(Step(2), R"(removed_joints: 4
      events { joint_broken { joint: 4 body_b: 1 } })"));
  EXPECT_TRUE(
      Refused(StatusOf(&Stub::GetJoint, "world: 'w' id: 4"), kNotFound, "id"));
}

TEST_F(Commands, SettingsChangeWhileBodiesMove) {
  Create(kNoGravity + SceneBody(1, kBall));
  Step(60);
  Apply({R"(update_settings { gravity { x: 2 } tick_rate_hz: 100
                              velocity_iterations: [2, 1, 1] })"});
  EXPECT_EQ(GetWorld().settings().substeps(), 3);
  Step(100);
  EXPECT_NEAR(GetBody(1).linear_velocity().x(), 2, 1e-3);
  Apply({"update_settings { substeps: 8 }"});
  EXPECT_THAT(GetWorld().settings().velocity_iterations(), testing::IsEmpty());
}

TEST_F(Commands, QueuedOnesReportAtTheirTick) {
  Create(kNoGravity + SceneBody(1, kBall));
  const auto first = Apply({"remove_body { id: 1 }"}, "tick: 5");
  const auto second =
      Apply({"add_body { id: 2 }", "wake_body { id: 1 }"}, "tick: 5");
  EXPECT_THAT(Step(4).events(), testing::IsEmpty());
  EXPECT_EQ(GetWorld().body_count(), 1);
  EXPECT_TRUE(
      Holds(Step(), absl::StrCat("events { tick: 5 batch_finished { batch_id: ",
                                 first.batch_id(), " results {} } }",
                                 "events { tick: 5 batch_finished { batch_id: ",
                                 second.batch_id(), " code: 5 } }")));
  EXPECT_EQ(GetWorld().body_count(), 0);
  EXPECT_TRUE(Refused(StatusOf(&Stub::ApplyCommands, "world: 'w' tick: 5"),
                      absl::StatusCode::kOutOfRange, "tick"));
}

TEST_F(Commands, AScriptRunsJustBeforeItsStep) {
  Create(kNoGravity + SceneBody(1, kBall) + R"(
      script { tick: 61 commands { set_velocity { id: 1 linear {} } } }
      script { tick: 1 commands { set_velocity { id: 1 linear { x: 3 } } } })");
  Step(500);
  EXPECT_NEAR(GetBody(1).position().x(), 3, 1e-4);
}

TEST_F(Commands, ABodySpawnedInsideAnotherIsWarnedOf) {
  Create(kNoGravity + SceneBody(1, kCube));
  Step();
  Apply({"add_body {" + BodyFields(2, kCube, At(0.1)) + "}"});
  const v1::Frame frame = Step(10);
  ASSERT_FALSE(frame.events().empty());
  EXPECT_TRUE(Holds(frame.events(0), "deep_overlap { body_a: 1 body_b: 2 }"));
  EXPECT_NEAR(frame.events(0).deep_overlap().depth(), 0.9, 0.01);
  EXPECT_THAT(Log(),
              testing::ElementsAre(testing::HasSubstr("bodies 1 and 2")));
}

}  // namespace
}  // namespace physd::test
