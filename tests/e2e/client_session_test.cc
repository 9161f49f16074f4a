// What only the C++ client has of handles and sessions. tests/clients has the
// behaviour that all the clients share.
#include <csignal>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "physd/session.h"
#include "tests/e2e/game.h"

namespace physd::e2e {
namespace {

class ClientSession : public DaemonTest {
 protected:
  using Code = absl::StatusCode;
  using Milliseconds = std::chrono::milliseconds;

  // Body 1 moves along x by 0.1 a tick.
  ClientSession()
      : world_(Must(WorldHandle::Create(
            client_, kWorld,
            Parse<v1::Scene>("settings {gravity {}} bodies {id: 1 "
                             "linear_velocity {x: 6} "
                             "colliders {shape {sphere {radius: 1}}}}"),
            {.paused = true, .owner = "test"}))) {}

  static v1::Command AddOne() { return Parse<v1::Command>("add_body {}"); }
  static v1::Command WakeAbsent() {
    return Parse<v1::Command>("wake_body {id: 99}");
  }

  SessionOptions Reporting() {
    return {.on_error = [this](const absl::Status& status) {
      const std::lock_guard lock(mutex_);
      reported_.push_back(status.code());
    }};
  }

  const WorldHandle world_;
  std::mutex mutex_;
  std::vector<Code> reported_;
};

TEST_F(ClientSession, AHandleKeepsItsFenceThroughEveryWrite) {
  Must(world_.Apply(
      Parse<v1::Command>("add_joint {id: 5 body_a: 1 spherical {}}")));
  EXPECT_EQ(Must(world_.Save("one")), 0);
  EXPECT_EQ(Must(world_.Step(3)).world().tick(), 3);
  EXPECT_EQ(Must(world_.Joints()).at(0).id(), Must(world_.Joint(5)).id());
  EXPECT_EQ(Must(world_.Export("one")).joints_size(), 1);
  EXPECT_THAT(Must(world_.Snapshot("one")), testing::StartsWith("physdsnp"));
  const WorldHandle fork =
      Must(world_.Fork("fork", {.paused = true, .owner = "other"}, "one"));
  EXPECT_EQ(Must(fork.Step()).world().tick(), 1);
  EXPECT_EQ(Must(world_.Restore("one")).world().tick(), 0);
  EXPECT_EQ(world_.DeleteSave("one"), absl::OkStatus());
  EXPECT_EQ(Must(world_.Reset()).world().joint_count(), 0);
  EXPECT_EQ(Must(world_.Bodies()).size(), 1);
  EXPECT_EQ(Must(world_.Body(1)).linear_velocity().x(), 6);
  EXPECT_FALSE(Must(world_.Resume()).paused());
  EXPECT_TRUE(Must(world_.Pause()).paused());
  EXPECT_EQ(world_.RenewLease(), absl::OkStatus());
  EXPECT_EQ(DetailsOf(world_.InEpoch(1).Step().status()).reason, "WRONG_EPOCH");

  Must(WorldHandle(client_, kWorld).Claim("next"));
  EXPECT_EQ(DetailsOf(world_.Delete()).metadata["owner"], "next");
}

TEST_F(ClientSession, AStopTokenEndsCallsAndInputs) {
  Session session(client_, Reporting());
  std::stop_source source;
  const WorldHandle stoppable = world_.With({.stop = source.get_token()});
  Must(session.Step(stoppable).Get());
  daemon_.Signal(SIGSTOP);
  const auto input = session.Query(stoppable, {});
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(Milliseconds(50));
    source.request_stop();
  });
  EXPECT_EQ(stoppable.Status().status().code(), Code::kCancelled);
  EXPECT_EQ(input.Get().status().code(), Code::kCancelled);
  daemon_.Signal(SIGCONT);

  EXPECT_EQ(stoppable.Apply(AddOne()).status().code(), Code::kCancelled);
  session.Apply(stoppable, AddOne());
  Must(session.Step(world_).Get());
  EXPECT_EQ(Must(world_.Status()).body_count(), 1);
  EXPECT_THAT(reported_, testing::IsEmpty());
}

TEST_F(ClientSession, OnlyAFailureThatNobodyLookedAtIsReported) {
  {
    Session session(client_, Reporting());
    session.Apply(world_, AddOne());
    session.Apply(world_, WakeAbsent());
    EXPECT_EQ(session.Step(world_, -1).Get().status().code(),
              Code::kInvalidArgument);
  }
  EXPECT_THAT(reported_, testing::ElementsAre(Code::kNotFound));
}

TEST_F(ClientSession, InputsAreHeldUntilAllHaveBeenMade) {
  Session session(client_);
  Must(session.Step(world_).Get());
  std::optional<Future<v1::Moment>> last;
  session.Together([&] {
    session.Step(world_);
    const auto withdrawn = session.Apply(world_, AddOne());
    std::this_thread::sleep_for(Milliseconds(50));
    EXPECT_EQ(Must(world_.Status()).tick(), 1);
    withdrawn.Cancel();
    last = session.Step(world_);
  });
  EXPECT_EQ(Must(last->Get()).tick(), 3);
  EXPECT_EQ(Must(world_.Status()).body_count(), 1);
  // Waiting within it does not hang.
  session.Together([&] { Must(session.Step(world_).Get()); });
}

TEST_F(ClientSession, OneLoopTakesTheFramesOfAllSubscriptions) {
  Session session(client_, Reporting());
  const Subscription one = session.Watch(world_);
  const Subscription other = session.Watch(world_);
  const Subscription refused = session.Watch(WorldHandle(client_, "absent"));
  Must(session.Step(world_, 10).Get());
  EXPECT_EQ(refused.accepted().Get().code(), Code::kNotFound);
  EXPECT_EQ(world_.Delete(), absl::OkStatus());
  std::vector<uint64_t> ended;
  while (const std::optional<v1::Frame> frame = session.Next()) {
    if (frame->deleted()) ended.push_back(frame->subscription());
  }
  EXPECT_THAT(ended, testing::UnorderedElementsAre(one.id(), other.id()));
  EXPECT_NEAR(other.mirror().poses().PositionOf(1)[0], 1, 1e-5);
  EXPECT_EQ(one.status(), absl::OkStatus());
  EXPECT_EQ(refused.status().code(), Code::kNotFound);
}

TEST_F(ClientSession, AFullSubscriptionDoesNotStarveAnother) {
  Session session(client_, {.max_waiting_frames = 2});
  Subscription neglected = session.Watch(world_);
  Subscription followed = session.Watch(world_);
  ASSERT_TRUE(followed.Next());
  for (uint64_t tick = 1; tick <= 10; ++tick) {
    Must(world_.Step());
    EXPECT_EQ(followed.Next().value().tick(), tick);
  }
  while (neglected.mirror().tick() < 10) ASSERT_TRUE(neglected.Next());
}

TEST_F(ClientSession, ManyThreadsShareOne) {
  Session session(client_);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&] {
      for (int i = 0; i < 50; ++i) {
        Subscription view = session.Watch(world_);
        Must(session.Step(world_).Get());
        EXPECT_TRUE(view.Next());
      }
    });
  }
  threads.clear();
  EXPECT_EQ(Must(session.Step(world_).Get()).tick(), 201);
  EXPECT_EQ(Must(world_.Status()).subscriber_count(), 0);
}

TEST_F(ClientSession, ItGivesUpOnADaemonIfToldTo) {
  SessionOptions options = Reporting();
  options.reconnect_for = Milliseconds(100);
  Session session(client_, options);
  Subscription view = session.Watch(world_);
  ASSERT_TRUE(view.Next());
  daemon_.Signal(SIGKILL);
  EXPECT_FALSE(view.Next());
  EXPECT_EQ(view.status().code(), Code::kUnavailable);
  EXPECT_EQ(session.Step(world_).Get().status(), session.status());
}

TEST_F(ClientSession, FuturesAndSubscriptionsMayOutliveIt) {
  std::optional<Session> session(std::in_place, client_);
  Subscription view = session->Watch(world_);
  ASSERT_TRUE(view.Next());
  daemon_.Signal(SIGSTOP);
  const Future<v1::Moment> step = session->Step(world_);
  session.reset();
  daemon_.Signal(SIGCONT);
  EXPECT_EQ(step.Get().status().code(), Code::kCancelled);
  EXPECT_FALSE(view.Next());
  EXPECT_EQ(view.mirror().bodies().size(), 1);
  EXPECT_TRUE(view.SaveCursor().ok());
}

TEST(Mirror, DrawsBehindTheQuickestFrameAndNeverAhead) {
  using std::chrono::hours;
  const auto now = std::chrono::steady_clock::now();
  // A tick takes an hour, so the test's own time does not count.
  v1::Frame whole = Parse<v1::Frame>(
      "whole: WHOLE_REASON_FIRST tick: 10 server_time: 3600 bodies {id: 1}");
  whole.mutable_settings()->set_tick_rate_hz(1.0 / 3600);
  Mirror mirror;
  mirror.Apply(whole, now - hours(2));
  // This one is an hour late.
  mirror.Apply(Parse<v1::Frame>("tick: 11 server_time: 7200"), now);
  EXPECT_NEAR(mirror.RenderTick(std::chrono::minutes(90)), 10.5, 0.01);
  EXPECT_EQ(mirror.RenderTick(hours(0)), 11);
}

TEST(Mirror, PacksThePosesOfATickInOrderOfId) {
  Mirror mirror;
  mirror.Apply(
      Parse<v1::Frame>("whole: WHOLE_REASON_FIRST bodies {id: 7} bodies {id: "
                       "3} bodies {id: 5}"));
  mirror.Apply(Parse<v1::Frame>(
      "tick: 2 removed_bodies: 5 bodies {id: 1 position {y: 9}} "
      "teleported_bodies: [1, 3] poses {ids: [7, 3] "
      "positions: [4, 0, 0, 0, 0, 8] rotations: [0, 0, 0, 1, 0, 0, 0, 1]}"));
  PackedPoses poses;
  mirror.PosesAt(1, poses);
  EXPECT_THAT(poses.ids, testing::ElementsAre(1, 3, 7));
  EXPECT_THAT(poses.positions, testing::ElementsAre(0, 9, 0, 0, 0, 0, 2, 0, 0));
  mirror.PosesAt(2, poses);
  EXPECT_EQ(poses.positions, mirror.poses().positions);
  EXPECT_EQ(poses.PositionOf(3)[2], 8);
}

}  // namespace
}  // namespace physd::e2e
