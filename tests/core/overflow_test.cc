// Scenes so extreme that the solver's floats overflow.
#include <cmath>
#include <functional>
#include <random>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "tests/core/rebuild.h"
#include "tests/core/stage.h"

namespace physd {
namespace {

// A crowd of jointed and swept bodies, some with absurd masses and forces.
Stage MakeExplosion(int seed, int count) {
  std::mt19937 random(seed);
  const auto any = [&] {
    return static_cast<double>(random() % 2001) / 1000 - 1;
  };
  const bool planar = seed % 2 == 0;
  const auto vector = [&](double size) {
    return Vector3{any(), any(), planar ? 0 : any()} * size;
  };
  const auto power = [&](int least, int most) {
    return std::pow(10.0,
                    least + static_cast<int>(random() % (most - least + 1)));
  };
  Stage stage({.planar = planar});
  stage.AddFloor();
  const std::vector shapes = {stage.Make(kCube), stage.Make(Sphere{0.5}),
                              stage.Make(Capsule{0.3, 0.3})};
  const double width = planar ? std::sqrt(count) / 2 : std::cbrt(count) / 2;
  std::vector<BodyId> bodies;
  for (int i = 0; i < count; ++i) {
    Prop prop = {.at = vector(width) + kAxisY * width};
    prop.collider = {.restitution = random() % 4 == 0 ? 1.0 : 0,
                     .rolling_resistance = random() % 4 == 0 ? 0.1 : 0,
                     .sensor = random() % 20 == 0,
                     .report_impacts = true};
    if (random() % 3 == 0) prop.properties.mass.mass = power(-9, 12);
    if (random() % 9 == 0) prop.properties.force = vector(power(6, 15));
    if (random() % 9 == 0) prop.properties.torque = vector(power(6, 15));
    if (random() % 5 == 0) prop.properties.swept_ccd = {.max_impacts = 2};
    bodies.push_back(stage.Add(shapes[random() % shapes.size()], prop));
  }
  const std::vector<JointKind> kinds = {FixedJoint(), RevoluteJoint(),
                                        PrismaticJoint(), DistanceJoint{1}};
  for (int i = 1; i < count; i += 3) {
    stage.Join({.body_a = bodies[random() % i],
                .body_b = bodies[i],
                .frame_a = {vector(power(0, 3))},
                .kind = kinds[random() % kinds.size()],
                .break_force = power(12, 15)});
  }
  return stage;
}

void ExpectAllFinite(const Stage& stage) {
  double sum = 0;
  const auto add = [&](const Touch& touch) {
    sum += Norm(touch.point) + Norm(touch.normal) + touch.impulse +
           touch.approach_speed;
  };
  for (const Touch& touch : stage.Seen<CollisionStarted>()) add(touch);
  for (const Touch& touch : stage.Seen<Impact>()) add(touch);
  for (const Touch& touch : stage.world.Touches()) add(touch);
  EXPECT_TRUE(std::isfinite(std::exchange(sum, 0))) << "touches";
  for (const JointBroken& broken : stage.Seen<JointBroken>())
    sum += Norm(broken.force) + Norm(broken.torque);
  for (const JointId id : stage.world.JointIds()) {
    const JointLoad load = Must(stage.world.GetJointLoad(id));
    sum += Norm(load.force) + Norm(load.torque);
  }
  EXPECT_TRUE(std::isfinite(std::exchange(sum, 0))) << "joints";
  for (const BodyId id : stage.world.BodyIds()) {
    sum += Norm(stage.Position(id)) + Norm(stage.Velocity(id)) +
           Norm(stage.Spin(id)) + stage[id].pose.rotation.w;
  }
  EXPECT_TRUE(std::isfinite(sum)) << "bodies";
}

constexpr int kExplosionTicks = 4;

std::pair<uint64_t, std::vector<Event>> Explode(Stage stage,
                                                Executor* executor = nullptr) {
  stage.executor = executor;
  stage.Run(kExplosionTicks);
  return {stage.world.StateHash(), stage.events};
}

TEST(Overflow, LeavesNothingThatIsNotFinite) {
  size_t overflows = 0;
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Stage stage = MakeExplosion(seed, 40);
    stage.Run(kExplosionTicks, [&] { ExpectAllFinite(stage); });
    for (const BodyLost& lost : stage.Seen<BodyLost>())
      overflows += lost.non_finite ? 1 : 0;
  }
  EXPECT_GT(overflows, 20);
}

TEST(Overflow, GivesTheSameBitsOnEverySimdTarget) {
  for (int seed = 0; seed < 20; ++seed) {
    const Stage stage = MakeExplosion(seed, 40);
    const auto expected = Explode(stage);
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      hwy::GetChosenTarget().Update(target);
      EXPECT_TRUE(Explode(stage) == expected)
          << seed << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

// A smaller world would not be shared between threads.
TEST(Overflow, GivesTheSameBitsOnAnyThreadCount) {
  for (int seed = 0; seed < 2; ++seed) {
    const Stage stage = MakeExplosion(seed, 300);
    EXPECT_TRUE(Explode(stage, MakeThreadPool(3).get()) == Explode(stage))
        << seed;
  }
}

TEST(Overflow, GivesTheSameBitsAfterARestore) {
  for (int seed = 0; seed < 20; ++seed) {
    Stage stage = MakeExplosion(seed, 40);
    const auto expected = Explode(stage);
    stage.Run(kExplosionTicks, [&] { stage.world = Rebuild(stage.world); });
    EXPECT_TRUE(std::pair(stage.world.StateHash(), stage.events) == expected)
        << seed;
  }
}

TEST(Overflow, SparesTheBodiesThatItTouchesOrIsJoinedTo) {
  Stage stage;
  stage.AddFloor();
  const BodyId below = stage.Add(kCube, {.at = {0, 0.5, 0}});
  const BodyId beside = stage.Add(kCube, {.at = {3, 0.5, 0}});
  const BodyId culprit = stage.Add(kCube, {.at = {0, 1.5, 0}});
  const JointId joint = stage.Join({.body_a = beside,
                                    .body_b = culprit,
                                    .kind = DistanceJoint{std::sqrt(10)},
                                    .break_force = 1e3});
  stage.Run(20);
  Must(stage.world.SetProperties(
      culprit, {.mass = {.mass = 1e-9}, .force = {0, -1e15, 0}}));
  stage.Run(1);
  EXPECT_EQ(stage.Seen<BodyLost>(), (std::vector<BodyLost>{{culprit, true}}));
  EXPECT_LT(Norm(stage.Velocity(below)) + Norm(stage.Velocity(beside)), 0.1);
  EXPECT_EQ(Must(stage.world.GetJointLoad(joint)).force, Vector3());

  Must(stage.world.SetProperties(culprit, {}));
  stage.Run(20);
  EXPECT_EQ(stage.Seen<BodyLost>().size(), 1);
  EXPECT_NEAR(stage.Position(culprit).y, 1.5, 0.01);
}

}  // namespace
}  // namespace physd
