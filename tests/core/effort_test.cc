// Where extra effort goes, what bounds it, and that it changes no promise.
#include <tuple>
#include <vector>

#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "tests/core/measures.h"
#include "tests/core/stage.h"

namespace physd {

namespace {

// A 20-link chain that hangs at `x`, with a load. Returns the load.
BodyId AddHangingLoad(Stage& stage, double x, double mass) {
  BodyId last{};
  for (int i = 0; i <= 20; ++i) {
    const BodyId body =
        stage.Add(Sphere{0.1}, {.at = {x, 19.875 - 0.25 * i, 0},
                                .velocity = kAxisZ * (0.05 * i),
                                .properties = Weighing(i < 20 ? 1 : mass)});
    stage.Join({.body_a = last,
                .body_b = body,
                .frame_a = {i > 0 ? kAxisY * -0.125 : Vector3{x, 20, 0}},
                .frame_b = {kAxisY * 0.125},
                .kind = SphericalJoint()});
    last = body;
  }
  return last;
}

// Islands of every kind of effort, and a loaded deck.
Stage MakeYard() {
  Stage stage({.tick_rate_hz = 30});
  stage.AddFloor(200);
  stage.AddPyramid(30, 0, -30);
  stage.Add(Box{{6, 0.2, 6}}, {.at = {0, 0.2, 30}});
  for (int i = 0; i < 100; ++i) {
    stage.Add(Box{{0.3, 0.3, 0.3}},
              {.at = {i % 10 - 4.5, 0.8, (i - i % 10) / 10.0 + 25.5},
               .spin = kAxisY});
  }
  for (int lane = 0; lane < 8; ++lane) {
    AddHangingLoad(stage, 3 * lane, 1 << 2 * lane % 11);
    for (int i = 0; i < 6; ++i) {
      stage.Add(
          Box{{0.1, 0.05, 0.1}},
          {.at = {3.0 * lane + 0.01 * i, 0.05 + 0.11 * i * (1 + lane % 2), 5},
           .properties = Weighing(i == 5 ? 1 + 10 * lane : 1),
           .collider = {{.restitution = lane == 3 ? 0.8 : 0}}});
    }
  }
  return stage;
}

uint64_t HashAfterASecond(Stage stage, Executor* executor = nullptr) {
  stage.executor = executor;
  stage.Run(30);
  return stage.world.StateHash();
}

TEST(Effort, KeepsTheSameBitsOnAnyThreadsAndLanesAndWithHooks) {
  Stage stage = MakeYard();
  const uint64_t expected = HashAfterASecond(stage);
  EXPECT_EQ(HashAfterASecond(stage, MakeThreadPool(3).get()), expected);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    EXPECT_EQ(HashAfterASecond(stage), expected) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
  int calls = 0;
  stage.world.SetHooks(
      {.substep_started = [&](Substep& /*substep*/) { ++calls; }});
  int direct = 0;
  int substepped = 0;
  stage.Run(30, [&] {
    direct += stage.world.profile().direct_bodies;
    substepped += stage.world.profile().substepped_bodies;
  });
  EXPECT_EQ(stage.world.StateHash(), expected);
  EXPECT_EQ(calls, 30 * 4);
  EXPECT_GT(direct, 0);
  EXPECT_GT(substepped, 0);
}

TEST(Effort, GoesOnlyToTheIslandsThatNeedIt) {
  Stage stage({.disable_sleeping = true});
  stage.AddFloor();
  stage.AddPyramid(10, 0, 20);
  stage.Run(30);
  const auto effort = [&] {
    const StepProfile& profile = stage.world.profile();
    return std::tuple(profile.substepped_bodies, profile.direct_bodies,
                      profile.factorizations);
  };
  EXPECT_EQ(effort(), std::tuple(0, 0, 0));
  EXPECT_EQ(stage.world.profile().most_substeps, 4);
  AddHangingLoad(stage, 0, 1);
  AddHangingLoad(stage, 5, 1000);
  stage.Run(30);
  EXPECT_EQ(effort(), std::tuple(21, 21, 5));
  EXPECT_GT(stage.world.profile().most_substeps, 4);
}

TEST(Effort, IsBoundedByItsSetting) {
  for (const int most : {1, 2, 3, 4}) {
    Stage stage({.max_effort = most});
    const BodyId load = AddHangingLoad(stage, 0, 100);
    stage.Run(30);
    const StepProfile& profile = stage.world.profile();
    EXPECT_EQ(profile.direct_bodies, most < 4 ? 0 : 21) << most;
    EXPECT_EQ(profile.most_substeps, most == 2 || most == 3 ? 8 : 4) << most;
    EXPECT_EQ(Norm(stage.Position(load) - kAxisY * 20) < 5.13, most == 4)
        << most;
  }
  EXPECT_EQ(World::Create({.max_effort = 0}).status().message(),
            "max_effort: must be from 1 to 256, but is 0");
}

// An impulse of half the load's weight in every substep takes that off the
// chain.
TEST(Effort, LeavesHooksTheirImpulses) {
  for (const double mass : {1, 1000}) {
    Stage stage({.disable_sleeping = true});
    const BodyId load = AddHangingLoad(stage, 0, mass);
    stage.world.SetHooks({.substep_started = [&](Substep& substep) {
      substep.ApplyImpulse(load,
                           kAxisY * (0.5 * mass * kGravity * substep.seconds()),
                           substep.GetState(load).pose.position);
    }});
    for (const BodyId id : stage.world.BodyIds())
      Must(stage.world.SetVelocity(id, Vector3(), {}));
    stage.Run(120);
    const double force =
        Must(stage.world.GetJointLoad(stage.world.JointIds()[0])).force.y;
    EXPECT_NEAR(force / ((20 + 0.5 * mass) * kGravity), 1, 0.01) << mass;
  }
}

// Springs and damping are compiled for the configured substep, and must mean
// the same in a shorter one. The spinning body makes its island take those.
TEST(Effort, LeavesSpringsAndDampingAsTheyAre) {
  std::vector<double> heights;
  for (const double spin : {0, 600}) {
    Stage stage({.disable_sleeping = true});
    const BodyId tray =
        stage.Add(Box{{1, 0.1, 1}},
                  {.properties = {.mass = {.mass = 9}, .linear_damping = 0.5}});
    stage.Add(Sphere{0.5},
              {.at = {0, 0.6, 0},
               .spin = kAxisY * spin,
               .properties = {.mass = {.mass = 1}, .gyroscopic = true}});
    const Pose upwards = {{}, Turn(kAxisZ, kHalfTurn / 2)};
    stage.Join(
        {.body_b = tray,
         .frame_a = upwards,
         .frame_b = upwards,
         .kind = PrismaticJoint{
             {.spring = {{.softness = {.stiffness = 200, .damping = 10}}}}}});
    stage.Run(50);
    EXPECT_EQ(stage.world.profile().most_substeps > 4, spin > 0);
    heights.push_back(stage.Position(tray).y);
  }
  EXPECT_LT(heights[0], -0.5);
  EXPECT_NEAR(heights[1], heights[0], 0.01);
}

}  // namespace

}  // namespace physd
