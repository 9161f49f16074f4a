// What a subscription can ask for, over a real socket.
#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/server/exchanger.h"

namespace physd::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class Subscriptions : public ServiceTest {
 protected:
  static std::string Watch(int id, const std::string& options = "") {
    return absl::StrCat("watch { worlds: 'w' subscription: ", id, " ", options,
                        " }");
  }
  static std::string Around(double x, double radius) {
    return absl::StrCat("interest { region { center { x: ", x,
                        " } radius: ", radius, " } }");
  }
  static std::string Steps(int ticks) {
    return absl::StrCat("step { world: 'w' ticks: ", ticks, " }");
  }
  static std::string Do(const std::string& command) {
    return "apply { " + BatchOf({command}) + " }";
  }
  static std::vector<uint64_t> IdsIn(const Mirror& mirror) {
    std::vector<uint64_t> ids;
    for (const auto& [id, body] : mirror.bodies) ids.push_back(id);
    return ids;
  }

  // Balls 2 and up lie on the floor, 3 m apart from x = 0.
  void CreateRow(int count, const std::string& more = "") {
    std::string scene = kFloor;
    for (int i = 0; i < count; ++i)
      scene += SceneBody(2 + i, kBall, At(3 * i, 0.5) + more);
    Create(scene);
  }

  Exchanger stream{*stub};
};

TEST_F(Subscriptions, OneStreamHasManyToOneWorld) {
  CreateRow(3);
  stream.Send(Watch(1, Around(0, 1)));
  stream.Send(Watch(2, Around(6, 1)));
  stream.Send(Watch(3, Around(6, 1)));
  EXPECT_THAT(stream.Send(Steps(1)), SizeIs(3));
  EXPECT_THAT(IdsIn(stream.mirror(1)), ElementsAre(1, 2));
  EXPECT_THAT(IdsIn(stream.mirror(3)), ElementsAre(1, 4));
  stream.Send("unsubscribe { world: 'w' subscription: 2 }");
  EXPECT_EQ(GetWorld().subscriber_count(), 2);
  stream.Send("unwatch: 'w'");
  EXPECT_EQ(GetWorld().subscriber_count(), 0);
}

TEST_F(Subscriptions, AChangeInPlaceSendsOnlyTheDifference) {
  CreateRow(4);
  Step(5);
  stream.Send(Watch(1, Around(1.5, 2)));
  const std::vector<v1::Frame> frames =
      stream.Send(Watch(1, "in_place: true " + Around(4.5, 2)));
  ASSERT_THAT(frames, SizeIs(1));
  EXPECT_THAT(frames[0].bodies(), SizeIs(1));
  EXPECT_THAT(frames[0].entered_bodies(), ElementsAre(4));
  EXPECT_THAT(frames[0].left_bodies(), ElementsAre(2));
  ASSERT_THAT(frames[0].events(), SizeIs(2));
  EXPECT_TRUE(Holds(frames[0].events(0),
                    "synthetic: true collision_ended { body_b: 2 }"));
  EXPECT_TRUE(Holds(frames[0].events(1),
                    "synthetic: true collision_started { body_b: 4 }"));
}

TEST_F(Subscriptions, AnyChangesInPlaceLeaveWhatANewOneWouldHave) {
  CreateRow(8, "linear_velocity { y: 3 }");
  Apply(
      {"add_joint { id: 1 body_a: 2 body_b: 3 distance { limit { max: 9 } } "
       "}"});
  const std::vector<std::string> extras = {"", "omit_poses: true", "events {}",
                                           "every: 3", "byte_budget: 100"};
  std::mt19937 dice(1);
  const auto any_interest = [&] {
    return dice() % 4 == 0 ? "" : Around(dice() % 20, dice() % 9);
  };
  stream.Send(Watch(1));
  for (int round = 0; round < 40; ++round) {
    stream.Send(Watch(1, absl::StrCat("in_place: true ", any_interest(),
                                      extras[dice() % extras.size()])));
    stream.Send(Do(absl::StrCat("set_velocity { id: ", 2 + dice() % 8,
                                " linear { y: 1 } }")));
    stream.Send(Steps(4));
    const std::string interest = any_interest();
    stream.Send(Watch(1, "in_place: true " + interest));
    stream.Send(Watch(2, interest));
    const Mirror& changed = stream.mirror(1);
    const Mirror& fresh = stream.mirror(2);
    ASSERT_EQ(IdsIn(changed), IdsIn(fresh));
    ASSERT_EQ(changed.touching, fresh.touching);
    ASSERT_EQ(changed.colliders.size(), fresh.colliders.size());
    ASSERT_EQ(changed.joints.size(), fresh.joints.size());
    for (const auto& [id, body] : fresh.bodies)
      ASSERT_EQ(changed.bodies.at(id).position().y(), body.position().y());
  }
  EXPECT_THAT(stream.mirror(1).whole_frames, SizeIs(1));
}

TEST_F(Subscriptions, OneThatBreaksDuringAChangeResumesWithItsOldOptions) {
  Create(kFloor + SceneBody(2, kBall, At(0, 1)));
  const v1::Frame last = stream.Send(Watch(1, Around(0, 5))).at(0);
  stream.Send(Watch(1, "in_place: true " + Around(1, 5)));
  stream.Send("unwatch: 'w'");
  Step(60);
  const v1::Frame next =
      stream
          .Send(Watch(1,
                      absl::StrCat(Around(0, 5),
                                   "cursors { world: 'w' epoch: ", last.epoch(),
                                   " sequence: ", last.sequence(), " }")))
          .at(0);
  EXPECT_EQ(next.whole(), v1::WHOLE_REASON_UNSPECIFIED);
  EXPECT_THAT(next.events(), SizeIs(1));
}

TEST_F(Subscriptions, PosesAndKindsOfEventCanBeLeftOut) {
  Create(kFloor + SceneBody(2, kBall, At(0, 2)));
  stream.Send(
      Watch(1, "omit_poses: true events { kinds: EVENT_KIND_COLLISION }"));
  stream.Send(
      Watch(2, "omit_poses: true events { kinds: EVENT_KIND_BATCH_FINISHED }"));
  Apply({}, "tick: 50");
  const std::vector<v1::Frame> frames = stream.Send(Steps(55));
  ASSERT_THAT(frames, SizeIs(2));
  EXPECT_TRUE(
      Holds(frames[0], "subscription: 1 events { collision_started {} }"));
  EXPECT_THAT(frames[0].poses().ids(), IsEmpty());
  EXPECT_TRUE(Holds(frames[1], "subscription: 2 events { batch_finished {} }"));
  EXPECT_TRUE(Holds(
      stream.SendAll({Watch(3, "events { kinds: EVENT_KIND_UNSPECIFIED }")})[0],
      "code: 3"));
}

TEST_F(Subscriptions, ASleepingWorldTicksOnlyForThoseWhoAsk) {
  Create(kFloor);
  Step(2);
  Call(&Stub::ResumeWorld, "name: 'w'");
  stream.SendAll({Watch(1), Watch(2, "idle_ticks: true every: 2")});
  EXPECT_EQ(stream.NextFrame().subscription(), 1);
  stream.NextFrame();
  for (int i = 0; i < 5; ++i) {
    const v1::Frame frame = stream.NextFrame();
    // The machine may stall, and then all hear of dropped ticks.
    if (frame.dropped_ticks() > 0) break;
    EXPECT_EQ(frame.subscription(), 2);
    EXPECT_EQ(frame.tick() % 2, 0);
  }
  EXPECT_LE(GetWorld().profile().steps(), 2);
}

TEST_F(Subscriptions, AByteBudgetFavoursTheNearAndStarvesNone) {
  CreateRow(16, "gravity_scale: 0 linear_velocity { z: 0.1 }");
  Step(2);
  stream.Send(Watch(1,
                    "byte_budget: 300 events {} interest { region { follow: 2 "
                    "radius: 50 } }"));
  std::map<uint64_t, int> sent;
  for (const v1::Frame& frame : stream.Send(Steps(100))) {
    EXPECT_LE(frame.ByteSizeLong(), 300);
    EXPECT_GT(frame.ByteSizeLong(), 200);
    for (const uint64_t id : frame.poses().ids()) ++sent[id];
  }
  EXPECT_EQ(sent[2], 100);
  EXPECT_GT(sent[3], 2 * sent[17]);
  EXPECT_GT(sent[17], 5);
  stream.Send("pause { world: 'w' resume: true }");
  stream.Send("pause { world: 'w' }");
  for (int id = 2; id < 18; ++id)
    EXPECT_EQ(stream.mirror(1).bodies.at(id).position().z(),
              GetBody(id).position().z());
}

TEST_F(Subscriptions, WhatABudgetPutOffArrivesAfterTheWorldSleeps) {
  CreateRow(16);
  Apply({"update_settings { tick_rate_hz: 500 sleep_seconds: 0.01 }"});
  stream.Send(Watch(1, "byte_budget: 64"));
  Call(&Stub::ResumeWorld, "name: 'w'");
  const auto sleeps = [](const auto& entry) {
    return entry.first == 1 || entry.second.sleeping();
  };
  while (!std::ranges::all_of(stream.mirror(1).bodies, sleeps))
    ASSERT_NE(stream.NextFrame().sequence(), 0);
}

TEST_F(Subscriptions, ALargeShapeIsSentOnceForAStream) {
  std::string hills = "shape { height_field { columns: 30 rows: 30";
  for (int i = 0; i < 900; ++i) hills += " heights: 0";
  hills += " } }";
  Create(SceneBody(1, hills, "type: BODY_TYPE_STATIC") +
         SceneBody(2, hills, "type: BODY_TYPE_STATIC" + At(99)));
  const v1::Frame first = stream.Send(Watch(1, "share_shapes: true")).at(0);
  ASSERT_THAT(first.shared_shapes(), SizeIs(1));
  const uint64_t key = first.shared_shapes(0).key();
  EXPECT_THAT(first.shared_shapes(0).height_field().heights(), SizeIs(900));
  const v1::Frame second =
      stream.Send(Watch(2, "share_shapes: true " + Around(100, 5))).at(0);
  EXPECT_LT(second.ByteSizeLong(), 900);
  EXPECT_EQ(second.colliders(0).shape().key(), key);
  EXPECT_TRUE(
      stream.Send(Watch(3)).at(0).colliders(0).shape().has_height_field());
}

TEST_F(Subscriptions, StandingQueriesFollowTheirBody) {
  Create(kFloor +
         SceneBody(2, kBall,
                   At(0, 9) + "rotation { z: 0.70710678 w: 0.70710678 }"));
  stream.Send(Watch(
      1,
      "omit_poses: true queries { relative_to: 2 ray_cast { direction { x: -1 "
      "} } } queries { relative_to: 7 ray_cast { direction { x: 1 } } }"));
  const std::vector<v1::Frame> frames = stream.Send(Steps(10));
  ASSERT_THAT(frames, SizeIs(10));
  const v1::QueryHit hit = frames.back().query_results(0).hits(0);
  EXPECT_EQ(hit.body(), 1);
  EXPECT_NEAR(hit.distance(), GetBody(2).position().y(), 1e-4);
  EXPECT_TRUE(Holds(frames.back().query_results(1), "code: 5"));
}

TEST_F(Subscriptions, TeleportsAndRespawnsAreMarked) {
  Create(kNoGravity + SceneBody(1, kBall) +
         SceneBody(2, kBall, At(2) + "attachment { parent: 1 }"));
  stream.Send(Watch(1));
  EXPECT_THAT(stream.Send(Do("teleport { id: 1 position { y: 5 } }"))
                  .at(0)
                  .teleported_bodies(),
              ElementsAre(1, 2));
  EXPECT_THAT(stream.Send(Do("set_velocity { id: 1 linear { y: 5 } }"))
                  .at(0)
                  .teleported_bodies(),
              IsEmpty());
  const std::string respawn =
      BatchOf({"remove_body { id: 2 }",
               "add_body {" + BodyFields(2, kBall, At(9)) + "}"});
  EXPECT_THAT(stream.Send("apply {" + respawn + "}").at(0).teleported_bodies(),
              ElementsAre(2));
}

TEST_F(Subscriptions, ANewForceDoesNotResendItsBody) {
  Create(kNoGravity + SceneBody(1, kBall));
  stream.Send(Watch(1));
  EXPECT_THAT(
      stream.Send(Do("update_body { id: 1 force { x: 3 } }")).at(0).bodies(),
      IsEmpty());
  EXPECT_EQ(stream.mirror(1).bodies.at(1).force().x(), 3);
  stream.Send(Steps(60));
  EXPECT_NEAR(GetBody(1).linear_velocity().x(), 3, 1e-4);
}

TEST_F(Subscriptions, ACursorThatIsHandedOverGetsTheWorldAndTheMissedEvents) {
  Create(kFloor + SceneBody(2, kBall, At(0, 1)));
  const v1::Frame last = stream.Send(Watch(1)).at(0);
  stream.Send("unwatch: 'w'");
  Step(60);
  Exchanger heir(*stub);
  const v1::Frame first =
      heir.Send(
              Watch(5, absl::StrCat(
                           "cursors { world: 'w' handed_over: true epoch: ",
                           last.epoch(), " sequence: ", last.sequence(), " }")))
          .at(0);
  EXPECT_TRUE(Holds(first, "whole: WHOLE_REASON_HANDED_OVER tick: 60"));
  EXPECT_THAT(first.bodies(), SizeIs(2));
  EXPECT_THAT(first.contacts(), SizeIs(1));
  ASSERT_THAT(first.events(), SizeIs(1));
  EXPECT_FALSE(first.events(0).synthetic());
}

TEST_F(Subscriptions, ARollbackIsOneRequest) {
  Create(kNoGravity + SceneBody(1, kBall));
  stream.Send(Watch(1));
  const std::vector<v1::Reply> replies = stream.SendAll(
      {Steps(3), "save { world: 'w' save: 'a' }",
       Do("set_velocity { id: 1 linear { x: 9 } }"), Steps(500),
       "restore { world: 'w' save: 'a' }",
       Do("set_velocity { id: 1 linear { x: 1 } }"), Steps(60),
       "restore { world: 'w' save: 'b' }", "query { world: 'w' }"});
  EXPECT_EQ(replies[3].reached().tick(), 503);
  EXPECT_EQ(replies[4].reached().tick(), 3);
  EXPECT_NE(replies[4].reached().epoch(), replies[1].reached().epoch());
  EXPECT_EQ(replies[7].code(), 5);
  EXPECT_EQ(replies[8].answered().tick(), 63);
  EXPECT_NEAR(stream.mirror(1).bodies.at(1).position().x(), 1, 1e-5);
  EXPECT_TRUE(Holds(stream.SendAll({"step { world: 'v' }"})[0],
                    "error { reason: 'WORLD_NOT_FOUND' metadata { key: 'field' "
                    "value: 'world' } }"));
}

}  // namespace

}  // namespace physd::test
