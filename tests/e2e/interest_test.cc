// What a subscriber can leave out.
#include <cmath>
#include <map>
#include <numbers>
#include <random>

#include "tests/e2e/game.h"

namespace physd::e2e {

namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;
using Interest = GameTest;

std::vector<uint64_t> IdsOf(const v1::Frame& frame) {
  std::vector<uint64_t> ids;
  for (const v1::Body& body : frame.bodies()) ids.push_back(body.id());
  return ids;
}

// What frames have told of, by id.
struct Known {
  void Take(const v1::Frame& frame) {
    for (const uint64_t id : frame.removed_bodies()) bodies.erase(id);
    for (const uint64_t id : frame.left_bodies()) bodies.erase(id);
    for (const uint64_t id : frame.removed_colliders()) colliders.erase(id);
    for (const uint64_t id : frame.removed_joints()) joints.erase(id);
    for (const v1::Body& body : frame.bodies())
      bodies[body.id()] = body.position().x();
    for (const v1::Collider& collider : frame.colliders())
      colliders.insert(collider.id());
    for (const v1::Joint& joint : frame.joints()) joints.insert(joint.id());
    for (const v1::BodyState& state : StatesOf(frame.poses()))
      bodies.at(state.id()) = state.position().x();
    open.Take(frame);
  }

  std::map<uint64_t, double> bodies;
  std::set<uint64_t> colliders;
  std::set<uint64_t> joints;
  OpenPairs open;
};

TEST_F(Interest, ABodyEntersAndLeavesARegionWithItsPairs) {
  Build(kFloor +
        SceneBody(2,
                  kCube + "friction: 0 friction_combine: COMBINE_MODE_MINIMUM",
                  At(-6, 0.5) + "linear_velocity { x: 6 }"));
  v1::Frame first;
  FrameStream stream = Subscribe(
      "interest { region { half_extents { x: 2.05 y: 2 z: 2 } } }", &first);
  EXPECT_THAT(IdsOf(first), ElementsAre(1));
  Step(120);
  Delete();
  std::vector<v1::Frame> frames = Rest(stream);
  frames.pop_back();
  EXPECT_TRUE(Holds(frames.front(),
                    "tick: 35 entered_bodies: 2 colliders { id: 2 } events { "
                    "collision_started { body_b: 2 } }"));
  EXPECT_TRUE(Holds(frames.back(),
                    "tick: 86 left_bodies: 2 removed_colliders: 2 events { "
                    "collision_ended { reason: END_REASON_LEFT } }"));
}

TEST_F(Interest, AMirrorOfAMovingRegionMatchesAFreshOne) {
  Build(Bouncers(30) +
        "joints { id: 1 body_a: 3 body_b: 4 distance { limit { max: 3 } } }");
  const std::string interest = "interest { region { follow: 2 radius: 3 } }";
  FrameStream stream = Watch(interest + "every: 3");
  Known kept;
  kept.Take(stream.Next().value());
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    const int id = 3 + static_cast<int>(random() % 29);
    Apply(absl::StrCat("skip_missing: true commands {",
                       round % 8 ? "teleport" : "remove_body", "{ id: ", id,
                       round % 8 ? At(random() % 5, 3) : "", "} }"));
    Step(11);
    // An edit to the settings reaches every view at once.
    Command("update_settings {}");
    const uint64_t sequence = Status().sequence();
    for (v1::Frame frame; frame.sequence() < sequence;)
      kept.Take(frame = stream.Next().value());
    Known fresh;
    fresh.Take(
        Watch(absl::StrCat(interest, "every: ", 100 + round)).Next().value());
    ASSERT_EQ(kept.bodies, fresh.bodies) << round;
    ASSERT_EQ(kept.colliders, fresh.colliders);
    ASSERT_EQ(kept.joints, fresh.joints);
    ASSERT_EQ(kept.open.pairs, fresh.open.pairs);
  }
  EXPECT_GT(kept.open.starts, 40);
}

TEST_F(Interest, LayersAndIdsPickBodiesAndTheirCollisions) {
  Build(kFloor + SceneBody(2, kBall + "filter { layers: 2 }", At(0, 1)) +
        SceneBody(3, kBall, At(3, 1)));
  v1::Frame first;
  FrameStream by_layer = Subscribe("interest { layers: 2 }", &first);
  EXPECT_THAT(IdsOf(first), ElementsAre(2));
  FrameStream by_id = Subscribe("interest { bodies: [3, 4] }", &first);
  EXPECT_THAT(IdsOf(first), ElementsAre(3));
  Command("add_body {" + BodyFields(4, kBall, At(6, 1)) + "}");
  Step(60);
  Command("update_collider { id: 2 filter { layers: 1 } }");
  Delete();
  const std::vector<v1::Frame> of_layer = Rest(by_layer);
  EXPECT_THAT(of_layer[of_layer.size() - 2].left_bodies(), ElementsAre(2));
  OpenPairs open;
  for (const v1::Frame& frame : Rest(by_id)) {
    if (!frame.deleted()) open.Take(frame);
  }
  EXPECT_THAT(open.pairs,
              UnorderedElementsAre(std::pair(1, 3), std::pair(1, 4)));
}

TEST_F(Interest, EventsCanBeLimitedByLayerAndImpulse) {
  Build(kFloor + SceneBody(2, kBall + "filter { layers: 2 }", At(0, 0.6)) +
        SceneBody(3, kBall, At(3, 3)));
  FrameStream by_layer = Subscribe("interest { event_layers: 2 }");
  FrameStream by_impulse = Subscribe("interest { min_impulse: 2 }");
  Step(90);
  Apply("commands { remove_body { id: 1 } }");
  Delete();
  for (const auto& [stream, body] :
       {std::pair(&by_layer, 2), std::pair(&by_impulse, 3)}) {
    v1::Frame all;
    for (const v1::Frame& frame : Rest(*stream))
      all.mutable_events()->MergeFrom(frame.events());
    ASSERT_EQ(all.events_size(), 2);
    EXPECT_EQ(all.events(0).collision_started().body_b(), body);
    EXPECT_EQ(all.events(1).collision_ended().body_b(), body);
  }
}

TEST_F(Interest, EveryNthTickStillHasEveryEvent) {
  Build(Bouncers(6));
  FrameStream all = Subscribe();
  FrameStream thinned = Subscribe("every: 10");
  Step(205);
  Delete();
  std::vector<v1::Frame> frames = Rest(thinned);
  EXPECT_EQ(EventsOf(frames), EventsOf(Rest(all)));
  ASSERT_EQ(frames.size(), 22);
  EXPECT_EQ(frames[20].tick(), 205);
  EXPECT_TRUE(frames[21].deleted());
  for (int i = 0; i < 20; ++i) EXPECT_EQ(frames[i].tick(), 10 * (i + 1));
}

TEST_F(Interest,
       CompactPosesMeetTheirPrecisionInSixteenBytesAndSleepersInNone) {
  constexpr int kBodies = 1000;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(-500, 500);
  std::string scene = kNoGravity + SceneBody(1, kBall);
  for (int i = 0; i < kBodies; ++i) {
    absl::StrAppend(&scene, "bodies {",
                    At(any(random), any(random), any(random)),
                    "angular_velocity { x: ", any(random) / 50,
                    " y: ", any(random) / 50, " z: 3 } }");
  }
  Build(scene);
  Step(60);
  FrameStream exact = Subscribe("include_velocities: true");
  FrameStream compact = Subscribe("precision {}");
  Step(1);
  const v1::Frame frame = compact.Next().value();
  EXPECT_LE(frame.ByteSizeLong(), 16 * kBodies);
  const std::vector<v1::BodyState> states = StatesOf(frame.poses());
  const std::vector<v1::BodyState> truth =
      StatesOf(exact.Next().value().poses());
  ASSERT_EQ(states.size(), kBodies);
  for (int i = 0; i < kBodies; ++i) {
    ASSERT_EQ(states[i].id(), truth[i].id());
    const v1::Vector3& a = states[i].position();
    const v1::Vector3& b = truth[i].position();
    ASSERT_LT(std::hypot(a.x() - b.x(), a.y() - b.y(), a.z() - b.z()), 0.001);
    const v1::Quaternion& p = states[i].rotation();
    const v1::Quaternion& q = truth[i].rotation();
    const double sign =
        p.x() * q.x() + p.y() * q.y() + p.z() * q.z() + p.w() * q.w() < 0 ? -1
                                                                          : 1;
    const double chord =
        std::hypot(std::hypot(p.x() - sign * q.x(), p.y() - sign * q.y()),
                   p.z() - sign * q.z(), p.w() - sign * q.w());
    ASSERT_LT(2 * chord, 0.1 * std::numbers::pi / 180);
  }
}

TEST_F(Interest, FiftySubscribersShareOneEncoding) {
  Build(Bouncers(3));
  std::vector<FrameStream> streams;
  for (int i = 0; i < 50; ++i)
    streams.push_back(
        Subscribe("precision {} interest { region { radius: 50 } }"));
  const uint64_t before = Status().encoded_frames();
  Step(10);
  EXPECT_EQ(Status().encoded_frames() - before, 10);
  for (FrameStream& stream : streams)
    EXPECT_EQ(StatesOf(stream.Next().value().poses()).size(), 3);
}

TEST_F(Interest, BadOptionsAreRefusedByName) {
  Build(kFloor);
  for (const auto& [options, field] : std::map<std::string, std::string>{
           {"interest { region { radius: -1 } }", "interest.region.radius"},
           {"interest { min_impulse: nan }", "interest.min_impulse"},
           {"precision { angle: 0 }", "precision.angle"},
           {"cursors { world: 'other' }", "cursors[0].world"}}) {
    FrameStream stream = Watch(options);
    EXPECT_FALSE(stream.Next());
    EXPECT_TRUE(Refused(stream.status(), kInvalid, field));
  }
}

}  // namespace

}  // namespace physd::e2e
