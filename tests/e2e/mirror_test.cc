#include "physd/mirror.h"

#include <cmath>
#include <csignal>
#include <thread>

#include "physd/scenes.h"
#include "tests/e2e/game.h"

namespace physd::e2e {
namespace {

class Mirroring : public DaemonTest {
 protected:
  void CatchUp(FrameStream& stream) {
    v1::GetWorldRequest request;
    request.set_name(kWorld);
    const v1::World world = Must(client_.GetWorld(request)).world();
    while (mirror_.epoch() != world.epoch() || sequence_ < world.sequence()) {
      const std::optional<v1::Frame> frame = stream.Next();
      ASSERT_TRUE(frame) << stream.status();
      mirror_.Apply(*frame);
      sequence_ = frame->sequence();
    }
  }

  // A new subscriber's first frame is the daemon's own account.
  void ExpectTrueCopy() {
    const v1::Frame whole = client_.Watch(kWorld).Next().value();
    EXPECT_EQ(mirror_.tick(), whole.tick());
    EXPECT_EQ(mirror_.settings().DebugString(), whole.settings().DebugString());
    EXPECT_EQ(mirror_.shapes().size(), whole.shapes_size());
    EXPECT_EQ(mirror_.joints().size(), whole.joints_size());
    ASSERT_EQ(mirror_.bodies().size(), whole.bodies_size());
    for (const v1::Body& body : whole.bodies()) {
      const v1::Body& copy = mirror_.bodies().at(body.id());
      EXPECT_EQ(copy.position().DebugString(), body.position().DebugString());
      EXPECT_NEAR(copy.rotation().x(), body.rotation().x(), 1e-6);
      EXPECT_EQ(copy.sleeping(), body.sleeping());
    }
    ASSERT_EQ(mirror_.colliders().size(), whole.colliders_size());
    for (const v1::Collider& collider : whole.colliders())
      EXPECT_EQ(mirror_.colliders().at(collider.id()).DebugString(),
                collider.DebugString());
    EXPECT_EQ(mirror_.touching().size(), whole.contacts_size());
    for (const v1::Contact& pair : whole.contacts())
      EXPECT_TRUE(
          mirror_.touching().contains({pair.collider_a(), pair.collider_b()}));
  }

  Mirror mirror_;
  uint64_t sequence_ = 0;
};

TEST_F(Mirroring, EqualsTheDaemonThroughStepsEditsAndAReset) {
  CreateExample("ragdolls");
  FrameStream stream = client_.Watch(kWorld);
  CatchUp(stream);
  Step(90);
  CatchUp(stream);
  EXPECT_FALSE(mirror_.touching().empty());
  ExpectTrueCopy();

  Apply("commands {remove_body {id: " +
        std::to_string(mirror_.joints().begin()->second.body_b()) + R"(}}
        commands {add_shape {name: 'new' shape {sphere {radius: 1}}}}
        commands {add_body {position {y: 9} colliders {shape_name: 'new'}}}
        commands {update_settings {substeps: 6}})");
  Step(30);
  CatchUp(stream);
  ExpectTrueCopy();

  Must(client_.RestoreWorld(
      Parse<v1::RestoreWorldRequest>("world: 'world' start: true")));
  CatchUp(stream);
  ExpectTrueCopy();
}

TEST_F(Mirroring, InterpolatesSteadyMotionAndHoldsStillBeyondIt) {
  v1::Scene scene = Parse<v1::Scene>("settings {gravity {}}");
  v1::Body& body = AddBody(scene, MakeSphere(1));
  body.set_id(1);
  *body.mutable_linear_velocity() = MakeVector(6, 0, 0);
  *body.mutable_angular_velocity() = MakeVector(0, 3, 0);
  Create(scene);
  FrameStream stream = client_.Watch(kWorld);
  for (int ticks : {1, 10, 1}) {
    CatchUp(stream);
    Step(ticks);
  }
  CatchUp(stream);
  for (const double tick : {0.5, 3.25, 11.75}) {
    const v1::Pose pose = mirror_.PoseAt(1, tick).value();
    EXPECT_NEAR(pose.position().x(), 6 * tick / 60, 1e-5);
    EXPECT_NEAR(pose.rotation().y(), std::sin(3 * tick / 60 / 2), 1e-4);
  }
  EXPECT_NEAR(mirror_.PoseAt(1, 99)->position().x(), 1.2, 1e-5);
  EXPECT_EQ(mirror_.PoseAt(1, -1)->position().x(), 0);
  EXPECT_FALSE(mirror_.PoseAt(2, 1));
}

TEST(Mirror, ABodyThatWakesDoesNotGlideThroughItsSleep) {
  Mirror mirror;
  mirror.Apply(
      Parse<v1::Frame>("whole: WHOLE_REASON_FIRST bodies {id: 1 sleeping: true "
                       "rotation {w: 1}}"));
  mirror.Apply(
      Parse<v1::Frame>("tick: 500 poses {ids: 1 positions: [2, 0, 0] "
                       "rotations: [0, 0, 0, -1]}"));
  EXPECT_EQ(mirror.PoseAt(1, 499)->position().x(), 0);
  EXPECT_EQ(mirror.PoseAt(1, 499.5)->position().x(), 1);
  EXPECT_NEAR(std::abs(mirror.PoseAt(1, 499.5)->rotation().w()), 1, 1e-9);
}

TEST(Mirror, AFrameWithNoPosesDoesNotPutBodiesToRest) {
  Mirror mirror;
  mirror.Apply(Parse<v1::Frame>("whole: WHOLE_REASON_FIRST bodies {id: 1}"));
  mirror.Apply(Parse<v1::Frame>("paused: true"));
  mirror.Apply(
      Parse<v1::Frame>("tick: 10 poses {ids: 1 positions: [10, 0, 0] "
                       "rotations: [0, 0, 0, 1]}"));
  EXPECT_EQ(mirror.PoseAt(1, 5)->position().x(), 5);
}

TEST_F(Mirroring, ADroppedBoxReportsItsLanding) {
  v1::Scene scene;
  AddStaticBody(scene, MakePlane());
  AddBody(scene, MakeBox(0.5, 0.5, 0.5), MakeVector(0, 0.6, 0));
  AddBody(scene, MakeCapsule(0.5, 1), MakeVector(5, 100, 0));
  FrameStream stream =
      client_.Watch(Must(client_.Create("drop", scene)).name());
  while (mirror_.touching().empty()) mirror_.Apply(stream.Next().value());
  const uint64_t box = mirror_.touching().begin()->second.body_b();
  EXPECT_NEAR(mirror_.bodies().at(box).position().y(), 0.5, 0.02);
}

TEST_F(Mirroring, AStreamGoesOnByItselfAfterTheDaemonIsKilled) {
  const std::string data = "--data-dir=" + (folder_ / "data").string();
  Restart({data});
  Must(client_.CreateWorld(Parse<v1::CreateWorldRequest>(
      "name: 'world' paused: true durable: true scene {bodies {id: 1}}")));
  FrameStream stream = client_.Watch(kWorld);
  CatchUp(stream);
  Restart({data});
  Apply("commands {add_body {id: 2}}");
  CatchUp(stream);
  EXPECT_EQ(mirror_.bodies().size(), 2);

  Restart();
  EXPECT_TRUE(stream.Next().value().deleted());
  EXPECT_FALSE(stream.Next());
  EXPECT_EQ(stream.status(), absl::OkStatus());
}

TEST_F(Mirroring, CancelEndsTheWaitForADaemon) {
  daemon_.Signal(SIGKILL);
  daemon_.Finish();
  FrameStream stream = client_.Watch(kWorld);
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(120));
    stream.Cancel();
  });
  EXPECT_FALSE(stream.Next());
  EXPECT_EQ(stream.status().code(), absl::StatusCode::kCancelled);
}

}  // namespace
}  // namespace physd::e2e
