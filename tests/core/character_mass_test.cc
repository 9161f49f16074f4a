// Characters that have weight, are knocked back, and swim.
#include <algorithm>
#include <cmath>

#include "gtest/gtest.h"
#include "tests/core/actors.h"
#include "tests/core/measures.h"

namespace physd {
namespace {

class People : public testing::TestWithParam<bool> {
 protected:
  void Tell(BodyId person, const CharacterInput& input) {
    Must(stage.world.SetCharacterInput(person, input));
  }
  CharacterState Of(BodyId person) const {
    return Must(stage.world.GetCharacterState(person));
  }

  Stage stage{{.planar = GetParam()}};
};

TEST_P(People, TipASeesawUnlessTheyHaveNoMass) {
  stage.AddFloor();
  for (const double mass : {80, 0}) {
    const double x = mass / 8;
    const BodyId plank = stage.Add(
        Box{{2, 0.05, 0.5}}, {.at = {x, 0.5, 0}, .properties = Weighing(20)});
    stage.Join(
        {.body_b = plank, .frame_a = {{x, 0.5, 0}}, .kind = RevoluteJoint()});
    AddPerson(stage, {x + 1.5, 0.56, 0}, {.mass = mass});
    stage.Run(300);
    EXPECT_NEAR(AngleAboutZ(stage[plank].pose.rotation), mass > 0 ? -0.227 : 0,
                0.01);
    EXPECT_TRUE(stage.world.idle());
  }
}

TEST_P(People, KeepTheirBalanceOnABall) {
  stage.AddFloor();
  stage.Add(Sphere{0.5}, {.at = {0, 0.5, 0}, .properties = Weighing(20)});
  const BodyId person = AddPerson(stage, {0.1, 1.3, 0});
  stage.Run(300);
  EXPECT_NEAR(stage.Position(person).x, 0.1, 0.02);
  EXPECT_TRUE(stage.world.idle());
}

TEST_P(People, LandOnAPlanetAndWalkRoundIt) {
  Must(stage.world.SetSettings({.gravity = {0, 0, 0}, .planar = GetParam()}));
  stage.AddStatic(Sphere{10});
  stage.AddStatic(Sphere{30},
                  {.collider = {{.sensor = true,
                                 .field = {{.radial_acceleration = 9.81,
                                            .planet_radius = 10}}}}});
  const BodyId person = AddPerson(stage, {0, -14, 0});
  stage.Run(120);
  ASSERT_TRUE(Of(person).grounded);
  EXPECT_TRUE(stage.world.idle());
  // Its middle is 10.91 m from the centre, and goes a quarter of the way round.
  for (int tick = 0; tick < 257; ++tick) {
    Tell(person, {.velocity = Turned(stage[person].pose.rotation, kAxisX) * 4});
    stage.Run(1);
    ASSERT_TRUE(Of(person).grounded);
  }
  Tell(person, {.jump_speed = 4});
  stage.Run(25);
  EXPECT_NEAR(Norm(stage.Position(person)), 11.01, 0.05);
  stage.Run(90);
  EXPECT_LT(Norm(stage.Position(person) - Vector3{-10.01, 0, 0}), 0.1);
  EXPECT_LT(Norm(Turned(stage[person].pose.rotation, kAxisY) + kAxisX), 0.01);
  EXPECT_TRUE(stage.world.idle());
}

TEST_P(People, YieldToAFieldThatBeatsFriction) {
  stage.AddFloor();
  const auto add_field = [&](double x, const Field& field) {
    stage.AddStatic(
        Box{{5, 5, 5}},
        {.at = {x, 0, 0}, .collider = {{.sensor = true, .field = field}}});
    return AddPerson(stage, {x, 0.01, 0});
  };
  const BodyId held = add_field(-12, {.acceleration = {5, 0, 0}});
  const BodyId lifted = add_field(0, {.acceleration = {0, 11.81, 0}});
  const BodyId blown = add_field(12, {.air = {{.wind = {50, 0, 0}}}});
  stage.Run(10);
  const Vector3 landed = stage.Position(held);
  stage.Run(50);
  EXPECT_EQ(stage.Position(held), landed);
  EXPECT_NEAR(stage.Position(lifted).y, 1.01, 0.02);
  EXPECT_GT(stage.Position(blown).x, 13);
}

TEST_P(People, SagABridgeByTheirWeightUntilTheyLeave) {
  const BodyId deck =
      stage.Add(Box{{2, 0.1, 2}},
                {.at = {0, -0.1, 0},
                 .properties = {.mass = {.mass = 50}, .gravity_scale = 0}});
  const Pose upright = {{}, Turn(kAxisZ, kHalfTurn / 2)};
  stage.Join(
      {.body_b = deck,
       .frame_a = {{0, -0.1, 0}, upright.rotation},
       .frame_b = upright,
       .kind = PrismaticJoint{
           {.spring = {{.softness = {.stiffness = 4000, .damping = 800}}}}}});
  const BodyId person = AddPerson(stage, {0, 0.5, 0});
  stage.Run(300);
  EXPECT_NEAR(stage.Position(deck).y + 0.1, -80 * kGravity / 4000, 0.004);
  EXPECT_NEAR(stage.Position(person).y, stage.Position(deck).y + 0.11, 0.008);
  EXPECT_TRUE(stage.world.idle());
  Must(stage.world.Teleport(person, {{50, 0, 0}}));
  stage.Run(120);
  EXPECT_NEAR(stage.Position(deck).y + 0.1, 0, 0.004);
}

TEST_P(People, SinkARaftButCannotDriveItByPushingItsWall) {
  AddPond(stage);
  const BodyId raft = stage.Add(
      Box{{2, 0.25, 0.5}},
      {.properties = {.locked_axes = {.angular_x = true, .angular_z = true}},
       .collider = {{.density = 500}}});
  Must(stage.world.AddCollider(raft, {.shape = stage.Make(Box{{0.1, 1, 0.5}}),
                                      .pose = {{0.5, 1.25, 0}},
                                      .density = 0}));
  const BodyId person = AddPerson(stage, {0, 0.26, 0});
  Tell(person, {.velocity = {2, 0, 0}});
  stage.Run(600);
  EXPECT_NEAR(stage.Position(raft).x, 0, 0.01);
  EXPECT_NEAR(stage.Position(raft).y, -0.02, 0.002);
}

TEST_P(People, AreThrownByATruckThatHardlySlows) {
  stage.AddFloor(500);
  const BodyId person = AddPerson(stage, {0, 0.01, 0});
  const BodyId truck =
      stage.Add(Box{{2, 1, 1}},
                {.at = {-5, 1.2, 0},
                 .velocity = {15, 0, 0},
                 .properties = {.mass = {.mass = 5000}, .gravity_scale = 0}});
  stage.RunUntil([&] { return !Of(person).contacts.empty(); });
  EXPECT_NEAR(stage.Velocity(truck).x, 15 * 5000 / 5080.0, 0.02);
  EXPECT_NEAR(Of(person).knockback.x, stage.Velocity(truck).x, 0.05);
  stage.Run(60);
  EXPECT_GT(stage.Velocity(truck).x, 14.5);
  EXPECT_GT(stage.Position(person).x, stage.Position(truck).x + 2.29);
  EXPECT_EQ(stage.Seen<CharacterHit>().at(0).contact.body, truck);
  EXPECT_NEAR(stage.Seen<CollisionStarted>().at(0).approach_speed, 15, 0.01);
  EXPECT_LE(
      stage.Seen<CharacterHit>().size() + stage.Seen<CollisionStarted>().size(),
      4);
}

TEST_P(People, HoldAWeakPushAndYieldToAStrongOne) {
  stage.AddFloor(500);
  for (const double force : {300, 3000}) {
    const double x = force / 30;
    const BodyId person = AddPerson(stage, {x, 0.01, 0});
    stage.Add(kCube, {.at = {x - 0.801, 0.9, 0},
                      .properties = {.mass = {.mass = 1000},
                                     .gravity_scale = 0,
                                     .force = {force, 0, 0},
                                     .locked_axes = {.angular_y = true,
                                                     .angular_z = true}}});
    stage.Run(120);
    EXPECT_NEAR(stage.Position(person).x - x,
                std::max(0.0, force - 0.6 * 80 * kGravity) / 1080 * 2,
                force > 1000 ? 0.5 : 0.02);
  }
}

TEST_P(People, SlideFromAnImpulseAsFarAsTheGroundsFrictionLetsThem) {
  stage.AddFloor();
  const BodyId person = AddPerson(stage, {0, 0.01, 0});
  stage.Run(5);
  Must(stage.world.ApplyImpulse(person, {400, 0, 0}));
  stage.Run(90, [&] { ASSERT_TRUE(Of(person).grounded); });
  EXPECT_NEAR(stage.Position(person).x, 2.12, 0.06);
  EXPECT_TRUE(stage.world.idle());
  Must(stage.world.ApplyImpulse(person, {0, 400, 0}));
  stage.Run(30);
  EXPECT_NEAR(stage.Position(person).y, 25 / (2 * kGravity), 0.03);
}

TEST_P(People, ReportEachThingThatTheyHitOnce) {
  stage.AddFloor();
  const BodyId ceiling = stage.AddStatic(Box{{1, 0.1, 1}}, {.at = {0, 2.2, 0}});
  const BodyId other = AddPerson(stage, {3, 0.01, 0});
  const BodyId person = AddPerson(stage, {0, 0.01, 0});
  Tell(person, {.jump_speed = 4});
  stage.Run(60);
  for (const double speed : {3.0, 0.1}) {
    Tell(person, {.velocity = {speed, 0, 0}});
    stage.Run(90);
  }
  const std::vector<CharacterHit> hits = stage.Seen<CharacterHit>();
  ASSERT_EQ(hits.size(), 2);
  EXPECT_EQ(hits[0].contact.body, ceiling);
  EXPECT_EQ(hits[1].contact.body, other);
  EXPECT_NEAR(hits[1].approach_speed, 3, 0.01);
  EXPECT_NEAR(Of(person).contacts.at(0).normal.x, -1, 1e-3);
  Tell(person, {.velocity = {-1, 0, 0}});
  stage.Run(5);
  EXPECT_TRUE(Of(person).contacts.empty());
}

TEST_P(People, FloatDiveAndLeapOut) {
  AddPond(stage);
  const BodyId person = AddPerson(stage, {0, 2, 0});
  stage.Run(400);
  const double afloat = stage.Position(person).y;
  EXPECT_TRUE(Of(person).swimming);
  EXPECT_NEAR(Must(stage.world.GetSubmersion(person)).share, 0.7, 0.01);
  EXPECT_TRUE(stage.world.idle());
  Tell(person, {.velocity = {1, -1, 0}});
  stage.Run(120);
  EXPECT_LT(Norm(stage.Position(person) - Vector3{2, afloat - 2, 0}), 0.02);
  Tell(person, {.velocity = {0, 2, 0}});
  stage.Run(300, [&] { ASSERT_TRUE(Of(person).swimming); });
  Tell(person, {.jump_speed = 6});
  stage.Run(36);
  EXPECT_GT(stage.Position(person).y, 0.3);
}

TEST_P(People, DriftWithACurrentAndWalkOutUpABeach) {
  AddPond(stage, {.current = {1, 0, 0}});
  const Quaternion slope = Turn(kAxisZ, 0.3);
  stage.AddStatic(Box{{20, 1, 5}},
                  {.at = Turned(slope, {0, -1, 0}), .rotation = slope});
  const BodyId person = AddPerson(stage, {-15, -1.2, 0});
  stage.Run(180);
  EXPECT_NEAR(stage.Velocity(person).x, 1, 0.01);
  Tell(person, {.velocity = {2, 0, 0}});
  stage.Run(480);
  EXPECT_GT(stage.Position(person).y, 0.5);
  EXPECT_TRUE(Of(person).grounded);
}

INSTANTIATE_TEST_SUITE_P(Worlds, People, testing::Bool());

}  // namespace

}  // namespace physd
