// Each example scene does what examples/scenes/README.md says of it.
#include <algorithm>
#include <cmath>

#include "tests/e2e/daemon.h"

namespace physd::e2e {
namespace {

double Distance(const v1::Vector3& a, const v1::Vector3& b) {
  return std::hypot(a.x() - b.x(), a.y() - b.y(), a.z() - b.z());
}

int Starts(const v1::StepReport& report, uint64_t a, uint64_t b) {
  return std::ranges::count_if(report.events(), [&](const v1::Event& event) {
    return event.collision_started().body_a() == a &&
           event.collision_started().body_b() == b;
  });
}

// How many bodies of `before` are more than `distance` away `after`.
int CountMoved(const v1::StepReport& before, const v1::StepReport& after,
               double distance) {
  int count = 0;
  for (int i = 0; i < before.bodies_size(); ++i) {
    count += Distance(before.bodies(i).position(), after.bodies(i).position()) >
             distance;
  }
  return count;
}

// Where a point in a body's frame is in the world.
v1::Vector3 InWorld(const v1::Body& body, const v1::Vector3& point) {
  const v1::Quaternion& q = body.rotation();
  const double x = 2 * (q.y() * point.z() - q.z() * point.y());
  const double y = 2 * (q.z() * point.x() - q.x() * point.z());
  const double z = 2 * (q.x() * point.y() - q.y() * point.x());
  v1::Vector3 sum = body.position();
  sum.set_x(sum.x() + point.x() + q.w() * x + q.y() * z - q.z() * y);
  sum.set_y(sum.y() + point.y() + q.w() * y + q.z() * x - q.x() * z);
  sum.set_z(sum.z() + point.z() + q.w() * z + q.x() * y - q.y() * x);
  return sum;
}

using Examples = DaemonTest;

TEST_F(Examples, EachLoadsWithoutWarningsAndRunsItsScript) {
  int count = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(EXAMPLE_SCENES_PATH)) {
    if (file.path().extension() != ".json") continue;
    SCOPED_TRACE(file.path());
    ++count;
    CreateExample(file.path().stem());
    const v1::StepReport report = Step(400);
    for (const v1::Event& event : report.events()) {
      EXPECT_FALSE(event.has_deep_overlap() || event.has_batch_finished())
          << event.ShortDebugString();
    }
    v1::DeleteWorldRequest request;
    request.set_name(kWorld);
    Must(client_.DeleteWorld(request));
  }
  EXPECT_GE(count, 7);
}

TEST_F(Examples, Drop) {
  CreateExample("drop");
  const v1::StepReport report = Step(300);
  EXPECT_EQ(Starts(report, 1, 2), 1) << "the crate lands";
  EXPECT_GE(Starts(report, 1, 3), 3) << "the ball bounces";
  EXPECT_EQ(Starts(report, 3, 4), 1) << "the ball passes the hoop";
  EXPECT_TRUE(std::ranges::all_of(report.bodies(), &v1::BodyState::sleeping));
}

TEST_F(Examples, ThePyramidSleepsUntilTheCannonballWrecksIt) {
  CreateExample("pyramid");
  const v1::StepReport built = Step(1);
  const v1::StepReport settled = Step(170);
  EXPECT_EQ(CountMoved(built, settled, 0.03), 0);
  EXPECT_TRUE(std::ranges::all_of(settled.bodies(), &v1::BodyState::sleeping));
  EXPECT_GE(CountMoved(settled, Step(240), 0.5), 10);
}

TEST_F(Examples, TheWreckingBallHoldsItsChainAndBreaksTheWall) {
  constexpr uint64_t kBall = 8;
  constexpr double kChainLength = 6.7;
  constexpr int kLinksAndBall = 7;
  CreateExample("wrecking_ball");
  v1::Vector3 pivot;
  pivot.set_y(8);
  const v1::StepReport before = Step(1);
  for (int i = 0; i < 100; ++i) {
    Step(2);
    ASSERT_LT(Distance(BodyOf(kBall).position(), pivot), 1.02 * kChainLength);
  }
  EXPECT_GE(CountMoved(before, Step(1), 0.5), kLinksAndBall + 10);
}

TEST_F(Examples, TheCraneAndTheBridgeKeepEveryJointClosed) {
  constexpr uint64_t kLoad = 18;
  constexpr uint64_t kMiddleCrate = 36;
  CreateExample("crane");
  v1::ListJointsRequest request;
  request.set_world(kWorld);
  const v1::ListJointsResponse listed = Must(client_.ListJoints(request));
  double farthest = 0;
  for (int i = 0; i < 20; ++i) {
    Step(10);
    farthest = std::max(farthest, BodyOf(kLoad).position().z());
    for (const v1::Joint& joint : listed.joints()) {
      const v1::Vector3& on_a = joint.frame_a().position();
      ASSERT_LT(
          Distance(joint.body_a() == 0 ? on_a
                                       : InWorld(BodyOf(joint.body_a()), on_a),
                   InWorld(BodyOf(joint.body_b()), joint.frame_b().position())),
          0.005)
          << joint.id();
    }
  }
  EXPECT_GT(farthest, 2);
  EXPECT_NEAR(BodyOf(kMiddleCrate).position().y(), 2.56, 0.05);
}

TEST_F(Examples, RagdollsTumbleDownWholeAndComeToRest) {
  CreateExample("ragdolls");
  const v1::StepReport report = Step(900);
  for (const v1::BodyState& part : report.bodies()) {
    EXPECT_GT(part.position().y(), 0.03) << part.id();
    EXPECT_GT(part.position().x(), 0.25) << part.id();
    EXPECT_LT(Distance(part.linear_velocity(), {}), 0.1) << part.id();
  }
  v1::ListJointsRequest request;
  request.set_world(kWorld);
  const v1::ListJointsResponse listed = Must(client_.ListJoints(request));
  ASSERT_EQ(listed.joints_size(), 20);
  for (const v1::Joint& joint : listed.joints()) {
    EXPECT_LT(
        Distance(InWorld(BodyOf(joint.body_a()), joint.frame_a().position()),
                 InWorld(BodyOf(joint.body_b()), joint.frame_b().position())),
        0.01)
        << joint.id();
  }
}

TEST_F(Examples, ThePlatformerPlaysItsScript) {
  enum : uint64_t { kPlayer = 2, kCoin = 4, kCrate = 6, kParcel = 8, kBoulder };
  CreateExample("platformer");
  const v1::StepReport report = Step(300);
  EXPECT_NEAR(BodyOf(kPlayer).position().y(), 128 + 24, 0.5) << "on the ledge";
  EXPECT_EQ(Starts(report, kPlayer, kCoin), 1);
  EXPECT_GT(BodyOf(kCrate).position().x(), 480) << "off the conveyor's end";
  EXPECT_NEAR(BodyOf(kParcel).position().y(), 224 + 12, 0.5) << "on the lift";
  EXPECT_LT(BodyOf(kBoulder).position().x(), 736) << "down the slope";
}

TEST_F(Examples, BladesStopTheShotsAimedAtThemAndNoOthers) {
  constexpr uint64_t kFan = 1;
  constexpr uint64_t kBackstop = 2;
  CreateExample("spinning_blades");
  const v1::StepReport report = Step(70);
  for (uint64_t hit = 10; hit < 18; hit += 2) {
    SCOPED_TRACE(hit);
    EXPECT_GE(Starts(report, kFan, hit), 1);
    EXPECT_GT(BodyOf(hit).position().z(), 0);
    EXPECT_EQ(Starts(report, kFan, hit + 1), 0);
    EXPECT_EQ(Starts(report, kBackstop, hit + 1), 1);
    EXPECT_GT(BodyOf(hit + 1).position().z(), -5);
  }
}

TEST_F(Examples, TheCarJumpsTheRampAndSlidesOnTheIce) {
  constexpr uint64_t kCar = 3;
  constexpr uint32_t kIce = 2;
  CreateExample("car");
  Apply(
      "commands {teleport {id: 3 position {x: -18 y: 0.5 z: 18.5}}}"
      "commands {drive_vehicle {id: 3 throttle: 1}}");
  bool flew = false;
  for (int i = 0; i < 50; ++i) {
    Step(5);
    flew |= std::ranges::all_of(
        BodyOf(kCar).vehicle_state().wheels(),
        [](const v1::WheelState& wheel) { return wheel.ground_body() == 0; });
  }
  EXPECT_TRUE(flew);

  Apply(
      "commands {teleport {id: 3 position {x: -6 y: 0.5 z: -14} rotation {y: "
      "1 w: 1}}} commands {set_velocity {id: 3 linear {x: 6} angular {}}}"
      "commands {drive_vehicle {id: 3 brake: 1}}");
  Step(90);
  const v1::Body braked = BodyOf(kCar);
  EXPECT_EQ(braked.vehicle_state().wheels(0).ground_material(), kIce);
  EXPECT_GT(braked.linear_velocity().x(), 4) << "asphalt would have stopped it";
}

TEST_F(Examples, TheHarbourFloatsDriftsAndBlowsUp) {
  enum : uint64_t { kLaunch = 6, kBarrel = 10, kStone = 16, kCrate = 20 };
  CreateExample("harbour");
  const double barrel_start = BodyOf(kBarrel).position().x();
  Step(239);
  EXPECT_GT(BodyOf(kBarrel).position().x(), barrel_start + 0.5);
  EXPECT_NEAR(BodyOf(kBarrel).submersion().share(), 0.3, 0.1);
  EXPECT_NEAR(BodyOf(kStone).submersion().share(), 1, 1e-4);
  EXPECT_FALSE(BodyOf(kCrate).has_submersion());
  Step(300);
  for (uint64_t crate = kCrate; crate < kCrate + 5; ++crate)
    EXPECT_TRUE(BodyOf(crate).has_submersion()) << crate;
  Step(3000);
  EXPECT_GT(Distance(BodyOf(kLaunch).linear_velocity(), {}), 0.5);
}

TEST_F(Examples, TheMachinesKeepTheirRatios) {
  enum : uint64_t { kSmall = 3, kLarge, kPinion, kRack };
  enum : uint64_t { kHeavy = 11, kLight, kCart = 20, kTurret = 25 };
  constexpr uint64_t kBalloon = 41;
  CreateExample("machines");
  Step(200);
  const auto spin = [&](uint64_t id) {
    return BodyOf(id).angular_velocity().z();
  };
  EXPECT_NEAR(spin(kSmall), 1.5, 0.01);
  EXPECT_NEAR(spin(kLarge), -0.75, 0.01);
  EXPECT_GT(std::abs(spin(kPinion)), 0.1);
  EXPECT_NEAR(BodyOf(kRack).linear_velocity().x(), 0.5 * spin(kPinion), 0.01);
  const double heavy = BodyOf(kHeavy).position().y();
  EXPECT_LT(heavy, 2.7);
  EXPECT_NEAR(heavy + BodyOf(kLight).position().y(), 3.5, 0.01);
  EXPECT_GT(Distance(BodyOf(kCart).linear_velocity(), {}), 0.5);
  EXPECT_NEAR(Distance(BodyOf(kCart).position(), BodyOf(kTurret).position()),
              0.3, 0.001);
  EXPECT_GT(BodyOf(kBalloon).position().y(), 1);
}

}  // namespace
}  // namespace physd::e2e
