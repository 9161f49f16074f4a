// What the C++ client's streams of many worlds do after a break.
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "physd/mirror.h"
#include "tests/e2e/game.h"

namespace physd::e2e {
namespace {

class Reconnecting : public GameTest {
 protected:
  // The ball of "world" lies on the floor, and "other" is a copy of it.
  Reconnecting() {
    Build(kFloor + SceneBody(2, kBall, At(0, 0.4, 0)));
    Step(2);
    Must(client_.ForkWorld(
        For<v1::ForkWorldRequest>("name: 'other' paused: true")));
  }

  static void Send(ExchangeStream& stream, const std::string& input) {
    ASSERT_TRUE(
        stream.Send(Parse<v1::ExchangeRequest>("inputs {" + input + "}")));
  }

  static v1::Frame NextFrame(FrameStream& stream) {
    return stream.Next().value();
  }
  static v1::Frame NextFrame(ExchangeStream& stream) {
    v1::Output output;
    while (!(output = stream.Next().value()).has_frame())
      EXPECT_EQ(output.reply().message(), "");
    return output.frame();
  }

  template <typename Stream>
  static std::map<std::string, v1::Frame> FrameOfEach(Stream& stream) {
    std::map<std::string, v1::Frame> frames;
    while (frames.size() < 2) {
      const v1::Frame frame = NextFrame(stream);
      frames[frame.world()] = frame;
    }
    return frames;
  }

  template <typename Stream>
  void ExpectOneToEndAndOneToResume(Stream& stream) {
    OpenPairs open;
    open.Take(FrameOfEach(stream).at(kWorld));
    stream.Cancel();
    Delete();
    Must(client_.StepWorld(Parse<v1::StepWorldRequest>("name: 'other'")));
    stream.Reconnect();
    const auto frames = FrameOfEach(stream);
    EXPECT_TRUE(frames.at(kWorld).deleted());
    EXPECT_EQ(frames.at(kWorld).tick(), 2);
    open.Take(frames.at(kWorld));
    EXPECT_EQ(open.starts, 1);
    EXPECT_THAT(open.pairs, testing::IsEmpty());
    EXPECT_EQ(frames.at("other").whole(), v1::WHOLE_REASON_UNSPECIFIED);
    EXPECT_EQ(frames.at("other").tick(), 3);
  }
};

TEST_F(Reconnecting, AWorldThatWentDoesNotStopTheOthers) {
  FrameStream stream = Watch("worlds: 'other'");
  ExpectOneToEndAndOneToResume(stream);
}

TEST_F(Reconnecting, AWorldThatWentDoesNotStopTheOthersOfAnExchange) {
  ExchangeStream stream = client_.Exchange();
  Send(stream, "watch { worlds: ['world', 'other'] }");
  ExpectOneToEndAndOneToResume(stream);
}

TEST_F(Reconnecting, AWorldThatWentBeforeItsFirstFrameEndsToo) {
  FrameStream stream = Watch("worlds: 'other'");
  const std::string seen = NextFrame(stream).world();
  const std::string unseen = seen == kWorld ? "other" : kWorld;
  stream.Cancel();
  for (const std::string& name : {seen, unseen})
    Must(client_.DeleteWorld(
        Parse<v1::DeleteWorldRequest>("name: '" + name + "'")));
  stream.Reconnect();
  EXPECT_TRUE(FrameOfEach(stream).at(unseen).deleted());
  stream.Reconnect();
  EXPECT_THAT(Rest(stream), testing::IsEmpty());
}

TEST_F(Reconnecting, AWatchWithOtherOptionsStillGivesTheRightMirror) {
  ExchangeStream stream = client_.Exchange();
  Send(stream, "watch { worlds: 'world' interest { bodies: 2 } }");
  Mirror mirror;
  mirror.Apply(NextFrame(stream));
  ASSERT_EQ(mirror.bodies().size(), 1);
  Send(stream, "watch { worlds: 'world' }");
  stream.Cancel();
  stream.Reconnect();
  mirror.Apply(NextFrame(stream));
  EXPECT_EQ(mirror.bodies().size(), 2);
}

TEST_F(Reconnecting, AWatchThatStartedAnewStillGetsTheWholeWorld) {
  ExchangeStream stream = client_.Exchange();
  Send(stream, "watch { worlds: 'world' }");
  NextFrame(stream);
  Send(stream, "unwatch: 'world'");
  Send(stream, "watch { worlds: 'world' }");
  stream.Cancel();
  stream.Reconnect();
  EXPECT_EQ(NextFrame(stream).bodies_size(), 2);
}

TEST_F(Reconnecting, TheCallersOwnCursorOutlastsABreak) {
  v1::Frame first;
  const FrameStream earlier = Subscribe("", &first);
  Step(1);
  ExchangeStream stream = client_.Exchange();
  Send(stream,
       absl::StrCat("watch { worlds: 'world' cursors { world: 'world' epoch: ",
                    first.epoch(), " sequence: ", first.sequence(), " } }"));
  stream.Cancel();
  stream.Reconnect();
  const v1::Frame frame = NextFrame(stream);
  EXPECT_EQ(frame.whole(), v1::WHOLE_REASON_UNSPECIFIED);
  EXPECT_EQ(frame.tick(), 3);
}

TEST_F(Reconnecting, AWatchThatWasRefusedLeavesTheEarlierOneInForce) {
  ExchangeStream stream = client_.Exchange();
  Send(stream, "watch { worlds: 'world' }");
  NextFrame(stream);
  for (const char* watch : {"worlds: 'world' every: 0", "worlds: 'absent'"}) {
    Send(stream, absl::StrCat("tag: 7 watch {", watch, "}"));
    const v1::Reply reply = stream.Next().value().reply();
    EXPECT_EQ(reply.tag(), 7);
    EXPECT_NE(reply.code(), 0);
  }
  stream.Cancel();
  Step(1);
  stream.Reconnect();
  stream.FinishSending();
  const v1::Frame frame = NextFrame(stream);
  EXPECT_EQ(frame.world(), kWorld);
  EXPECT_EQ(frame.whole(), v1::WHOLE_REASON_UNSPECIFIED);
  EXPECT_EQ(frame.tick(), 3);
}

TEST_F(Reconnecting, TheEndOfAWorldDoesNotUndoAWatchOfItsSuccessor) {
  ExchangeStream stream = client_.Exchange();
  Send(stream, "watch { worlds: 'world' }");
  NextFrame(stream);
  Delete();
  Build(kFloor);
  Send(stream, "watch { worlds: 'world' }");
  ASSERT_TRUE(NextFrame(stream).deleted());
  stream.Cancel();
  stream.Reconnect();
  stream.FinishSending();
  EXPECT_EQ(NextFrame(stream).bodies_size(), 1);
}

TEST_F(Reconnecting, CancelDoesNotWaitForAConnectionThatHangs) {
  const std::string address = "unix:" + (folder_ / "socket").string();
  Process daemon({PHYSD_PATH, "serve", "--listen=" + address});
  daemon.ReadLine();
  const Client client({.server = address});
  Must(client.Create(kWorld, {}));
  FrameStream stream = client.Watch(kWorld);
  NextFrame(stream);

  // It takes the daemon's place, and never answers.
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  sockaddr_un path = {.sun_family = AF_UNIX};
  address.copy(path.sun_path, sizeof path.sun_path - 1, address.find('/'));
  unlink(path.sun_path);
  ASSERT_EQ(bind(listener, reinterpret_cast<sockaddr*>(&path), sizeof path), 0);
  listen(listener, 1);
  daemon.Signal(SIGKILL);
  std::jthread reader([&] {
    while (stream.Next()) continue;
  });
  pollfd attempt = {accept(listener, nullptr, nullptr), POLLRDHUP};
  stream.Cancel();
  reader.join();
  EXPECT_EQ(stream.status().code(), absl::StatusCode::kCancelled);
  EXPECT_EQ(poll(&attempt, 1, 0), 0) << "gRPC had given up on connecting";
  close(attempt.fd);
  close(listener);
}

}  // namespace
}  // namespace physd::e2e
