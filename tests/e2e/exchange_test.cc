// Timed input, and resuming.
#include <csignal>
#include <thread>

#include "tests/e2e/game.h"

namespace physd::e2e {

namespace {

class Exchanging : public GameTest {
 protected:
  void Send(const std::string& inputs) {
    EXPECT_TRUE(stream_.Send(Parse<v1::ExchangeRequest>(inputs)));
  }
  v1::Reply NextReply() {
    while (const std::optional<v1::Output> output = stream_.Next()) {
      if (output->has_reply()) return output->reply();
    }
    throw std::runtime_error(stream_.status().ToString());
  }
  v1::Reply Ask(const std::string& input) {
    Send("inputs {" + input + "}");
    return NextReply();
  }

  ExchangeStream stream_ = client_.Exchange();
};

TEST_F(Exchanging, RepliesComeInOrderAndBeforeTheFramesThatShowThem) {
  Build(kNoGravity + SceneBody(1, kBall, "linear_velocity { y: 1 }"));
  Resume();
  Ask("watch { worlds: 'world' }");
  for (int i = 1; i <= 20; ++i) {
    Send(absl::StrCat(
        "inputs { tag: ", 2 * i,
        " apply { world: 'world' commands { teleport { id: 1", At(10 * i),
        "} } } }",
        i % 2
            ? ""
            : absl::StrCat(
                  "inputs { tag: ", 2 * i + 1,
                  " query { world: 'world' queries { closest_point {} } } }")));
    uint64_t applied_at = UINT64_MAX;
    for (v1::Frame frame; frame.tick() < applied_at;) {
      const v1::Output output = stream_.Next().value();
      const v1::Reply& reply = output.reply();
      if (reply.has_applied()) {
        ASSERT_EQ(reply.tag(), 2 * i);
        applied_at = reply.applied().tick();
      }
      if (reply.has_answered()) {
        EXPECT_GT(reply.answered().results(0).hits(0).distance(), 10 * i - 1);
      }
      frame = output.frame();
      if (!frame.poses().ids().empty()) {
        ASSERT_EQ(frame.poses().positions(0) == 10 * i,
                  frame.tick() >= applied_at);
      }
    }
  }
}

TEST_F(Exchanging, ABatchWaitsForItsTickAndALateOneFollowsItsPolicy) {
  Build(kNoGravity + SceneBody(1, kBall));
  Step(5);
  const auto push = [](const std::string& more) {
    return "apply { world: 'world' commands { apply_impulse { id: 1 impulse { "
           "x: 1 } } } " +
           more + "}";
  };
  EXPECT_EQ(Ask(push("tick: 5")).code(),
            static_cast<int>(absl::StatusCode::kOutOfRange));
  EXPECT_TRUE(Holds(Ask(push("tick: 5 if_late: LATE_POLICY_APPLY_NOW")),
                    "applied { tick: 6 late: true }"));
  const v1::Reply queued = Ask(push("tick: 8 if_late: LATE_POLICY_APPLY_NOW"));
  EXPECT_FALSE(queued.applied().late());
  EXPECT_EQ(Step(2).bodies(0).linear_velocity().x(), 1);
  const v1::StepReport report = Step(1);
  EXPECT_EQ(report.bodies(0).linear_velocity().x(), 2);
  EXPECT_EQ(report.events(0).batch_finished().batch_id(),
            queued.applied().batch_id());
}

TEST_F(Exchanging, ARetryDoesNothingTwiceOnAnyCall) {
  Build(kNoGravity);
  const std::string batch = "request_id: 'spawn-1' commands { add_body {} }";
  const v1::ApplyCommandsResponse first =
      Ask("apply { world: 'world' " + batch + "}").applied();
  Step(3);
  const v1::ApplyCommandsResponse again =
      Must(client_.ApplyCommands(For<v1::ApplyCommandsRequest>(batch)));
  EXPECT_TRUE(!first.repeated() && again.repeated());
  EXPECT_EQ(std::pair(again.tick(), again.results(0).id()),
            std::pair(first.tick(), first.results(0).id()));
  EXPECT_EQ(Status().body_count(), 1);
  EXPECT_TRUE(Refused(client_
                          .ApplyCommands(For<v1::ApplyCommandsRequest>(
                              batch + " commands { add_body {} }"))
                          .status(),
                      kTaken, "request_id"));
}

TEST_F(Exchanging, FramesGiveTheTimeAtWhichEachTickWasDue) {
  Build("settings { tick_rate_hz: 100 }" + SceneBody(1, kBall));
  Resume();
  FrameStream frames = Subscribe();
  const v1::Frame first = frames.Next().value();
  v1::Frame last;
  while (last.tick() < first.tick() + 10) last = frames.Next().value();
  const auto periods =
      static_cast<double>(last.tick() + last.dropped_ticks() - first.tick() -
                          first.dropped_ticks());
  EXPECT_NEAR(last.server_time() - first.server_time(), periods / 100, 1e-6);
  EXPECT_GE(Ask("").server_time(), last.server_time());
}

TEST_F(Exchanging, AFailureIsOnlyAReplyAndTheStreamEndsWhenAllIsSent) {
  Build(kFloor);
  EXPECT_TRUE(Holds(Ask("tag: 1 apply { world: 'none' }"), "tag: 1 code: 5"));
  EXPECT_TRUE(Holds(Ask("tag: 2 watch { worlds: 'world' every: 0 }"),
                    "tag: 2 code: 3"));
  EXPECT_EQ(Ask("watch { worlds: 'world' }").code(), 0);
  EXPECT_EQ(Ask("unwatch: 'world'").code(), 0);
  EXPECT_EQ(Status().subscriber_count(), 0);
  Send("inputs { tag: 9 query { world: 'world' } }");
  stream_.FinishSending();
  EXPECT_EQ(NextReply().tag(), 9);
  EXPECT_FALSE(stream_.Next());
  EXPECT_EQ(stream_.status(), absl::OkStatus());
}

TEST_F(Exchanging, AFieldFromANewerClientIsRefusedInItsTurn) {
  Build(kNoGravity + SceneBody(1, kBall));
  const std::string wake =
      "apply { world: 'world' commands { wake_body { id: 1 } } } }";
  auto request = Parse<v1::ExchangeRequest>("inputs { tag: 1 " + wake +
                                            "inputs { tag: 2 " + wake);
  v1::Target* target = request.mutable_inputs(1)
                           ->mutable_apply()
                           ->mutable_commands(0)
                           ->mutable_wake_body();
  target->GetReflection()->MutableUnknownFields(target)->AddVarint(999, 1);
  ASSERT_TRUE(stream_.Send(request));
  EXPECT_TRUE(NextReply().has_applied());
  EXPECT_THAT(NextReply().message(),
              testing::HasSubstr("commands[0].wake_body.999"));
}

TEST_F(Exchanging, AClientThatReadsLateStillGetsEveryReply) {
  constexpr int kRequests = 60;
  Build(kFloor);
  v1::ExchangeRequest request;
  for (int i = 0; i < 1000; ++i)
    *request.add_inputs()->mutable_query() =
        For<v1::QueryWorldRequest>("queries { closest_point {} }");
  const std::jthread sender([&] {
    for (int i = 0; i < kRequests; ++i) stream_.Send(request);
    stream_.FinishSending();
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  int replies = 0;
  while (stream_.Next()) ++replies;
  EXPECT_EQ(replies, 1000 * kRequests);
}

TEST_F(Exchanging, AStreamWithNoWorldEndsWhenTheDaemonStops) {
  Ask("");
  daemon_.Signal(SIGTERM);
  EXPECT_FALSE(stream_.Next());
  EXPECT_EQ(stream_.status().message(), "the daemon is stopping");
  EXPECT_EQ(daemon_.Finish().status, 0);
}

TEST_F(Exchanging, ReconnectingGoesOnFromTheLastFrame) {
  Build(Bouncers(3));
  FrameStream steady = Subscribe();
  Send("inputs { watch { worlds: 'world' } }");
  while (!stream_.Next().value().has_frame()) continue;
  stream_.Cancel();
  Step(200);
  stream_.Reconnect();
  std::optional<v1::Output> output;
  while (!(output = stream_.Next()).value().has_frame()) continue;
  std::vector<v1::Frame> expected;
  while (expected.empty() || expected.back().tick() < 200)
    expected.push_back(steady.Next().value());
  EXPECT_EQ(output->frame().whole(), v1::WHOLE_REASON_UNSPECIFIED);
  EXPECT_EQ(EventsOf({output->frame()}), EventsOf(expected));
}

class Resuming : public GameTest,
                 public testing::WithParamInterface<std::string> {};

TEST_P(Resuming, LosesAndRepeatsNoEvent) {
  Build(Bouncers(12));
  FrameStream steady = Subscribe(GetParam());
  FrameStream flaky = Subscribe(GetParam());
  std::vector<v1::Frame> frames;
  for (int round = 0; round < 8; ++round) {
    Step(20);
    flaky.Cancel();
    Step(17);
    flaky.Reconnect();
    frames.push_back(flaky.Next().value());
    EXPECT_EQ(frames.back().whole(), v1::WHOLE_REASON_UNSPECIFIED);
  }
  Delete();
  for (const v1::Frame& frame : Rest(flaky)) frames.push_back(frame);
  EXPECT_EQ(EventsOf(frames), EventsOf(Rest(steady)));
  EXPECT_GT(EventsOf(frames).size(), 2000);
}

INSTANTIATE_TEST_SUITE_P(Options, Resuming,
                         testing::Values("", "every: 7 precision {}",
                                         "interest { region { radius: 3 } }"));

TEST_F(GameTest, ACursorThatCannotBeMetGetsTheWholeWorld) {
  const v1::World world = Build(Bouncers(1));
  Step(5);
  for (const uint64_t epoch : {world.epoch(), world.epoch() ^ 1}) {
    const v1::Frame frame =
        Watch(absl::StrCat(
                  "cursors { world: 'world' sequence: 1 epoch: ", epoch, "}"))
            .Next()
            .value();
    EXPECT_EQ(frame.whole(), v1::WHOLE_REASON_EXPIRED);
    EXPECT_EQ(frame.bodies_size(), 2);
  }
}

}  // namespace

}  // namespace physd::e2e
