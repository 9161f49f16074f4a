#include "physd/client.h"

#include <cerrno>
#include <chrono>
#include <csignal>
#include <fstream>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "clients/cpp/collision_tracker.h"
#include "clients/cpp/target.h"
#include "google/protobuf/text_format.h"
#include "tests/e2e/daemon.h"

namespace physd::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// "+1,2" for a start between two colliders, and "-1,2 REASON" for an end.
std::vector<std::string> Collisions(const v1::Frame& frame) {
  std::vector<std::string> all;
  for (const v1::Event& event : frame.events()) {
    const v1::Contact& start = event.collision_started();
    const v1::CollisionEnded& end = event.collision_ended();
    if (event.has_collision_started()) {
      all.push_back(
          absl::StrCat("+", start.collider_a(), ",", start.collider_b()));
    } else if (event.has_collision_ended()) {
      all.push_back(absl::StrCat("-", end.collider_a(), ",", end.collider_b(),
                                 " ", v1::EndReason_Name(end.reason())));
    }
  }
  return all;
}

std::vector<std::string> Reconciled(client::CollisionTracker& collisions,
                                    const std::string& text) {
  v1::Frame frame;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &frame));
  collisions.Reconcile(frame);
  return Collisions(frame);
}

TEST(CollisionTracker, MakesUpWhatALaggingReaderMissed) {
  client::CollisionTracker collisions;
  Reconciled(collisions, R"(epoch: 7 whole: WHOLE_REASON_FIRST
                        contacts {collider_a: 1 collider_b: 2}
                        contacts {collider_a: 1 collider_b: 3}
                        contacts {collider_a: 1 collider_b: 6})");
  Reconciled(collisions, R"(epoch: 7
      events {collision_started {collider_a: 1 collider_b: 4}}
      events {collision_ended {collider_a: 1 collider_b: 6}})");
  EXPECT_THAT(Reconciled(collisions, R"(epoch: 7 whole: WHOLE_REASON_LAGGED
                  colliders: [{id: 1}, {id: 2}, {id: 3}, {id: 5}]
                  contacts {collider_a: 1 collider_b: 2}
                  contacts {collider_a: 1 collider_b: 5})"),
              ElementsAre("-1,3 END_REASON_SEPARATED",
                          "-1,4 END_REASON_REMOVED", "+1,5"));
}

TEST(CollisionTracker, ATouchLastsIntoAnotherEpochIfItsIdsDo) {
  client::CollisionTracker collisions;
  const std::string rest =
      " whole: WHOLE_REASON_FIRST contacts {collider_a: 1 collider_b: 2}";
  EXPECT_THAT(Reconciled(collisions, "epoch: 7" + rest), ElementsAre("+1,2"));
  EXPECT_THAT(Reconciled(collisions, "epoch: 7" + rest), IsEmpty());
  EXPECT_THAT(Reconciled(collisions, "epoch: 8" + rest), IsEmpty());
  EXPECT_THAT(Reconciled(collisions, R"(epoch: 9 whole: WHOLE_REASON_EXPIRED
                  contacts {collider_a: 1 collider_b: 2 body_b: 3})"),
              ElementsAre("-1,2 END_REASON_REMOVED", "+1,2"));
}

TEST(Loopback, IsKnownInEverySpelling) {
  std::ifstream targets(TEST_DATA_PATH "/targets.txt");
  std::string heading;
  ASSERT_TRUE(std::getline(targets, heading));
  for (std::string place, target; targets >> place >> target;)
    EXPECT_EQ(client::IsLoopback(target), place == "local") << target;
}

class ClientLibrary : public DaemonTest {
 protected:
  FrameStream Watch() {
    v1::WatchWorldsRequest request;
    request.add_worlds(kWorld);
    return client_.WatchWorlds(request);
  }
};

TEST_F(ClientLibrary, ALateWatcherGetsAStartAndAnEndForEachTouch) {
  Create({});
  Apply(R"(
    commands {add_body {type: BODY_TYPE_STATIC colliders {id: 1 shape {plane {}}}}}
    commands {add_body {position {y: 1} colliders {id: 2 shape {sphere {radius: 1}}}}})");
  Step(10);
  FrameStream stream = Watch();
  EXPECT_THAT(Collisions(stream.Next().value()), ElementsAre("+1,2"));

  v1::DeleteWorldRequest request;
  request.set_name(kWorld);
  Must(client_.DeleteWorld(request));
  EXPECT_THAT(Collisions(stream.Next().value()),
              ElementsAre("-1,2 END_REASON_REMOVED"));
  EXPECT_FALSE(stream.Next().has_value());
  EXPECT_EQ(stream.status(), absl::OkStatus());
}

TEST_F(ClientLibrary, AWorldOverTheMessageLimitArrivesWhole) {
  constexpr int kBodies = 2000;
  v1::Scene scene;
  for (int i = 0; i < kBodies; ++i) {
    scene.add_bodies()->set_user_data(std::string(4096, 'x'));
  }
  Create(scene);
  EXPECT_EQ(Watch().Next().value().bodies_size(), kBodies);
}

TEST_F(ClientLibrary, CancelEndsAWaitOnAnotherThread) {
  Create({});
  FrameStream stream = Watch();
  ASSERT_TRUE(stream.Next().has_value());
  const std::jthread canceller([&stream] { stream.Cancel(); });
  EXPECT_FALSE(stream.Next().has_value());
  EXPECT_EQ(stream.status().code(), absl::StatusCode::kCancelled);
}

TEST_F(ClientLibrary, ErrorsKeepTheirCodes) {
  FrameStream stream = Watch();
  EXPECT_FALSE(stream.Next().has_value());
  EXPECT_EQ(stream.status().code(), absl::StatusCode::kNotFound);
  EXPECT_EQ(client_.CreateWorld({}).status().code(),
            absl::StatusCode::kInvalidArgument);
}

TEST_F(ClientLibrary, ATimeoutEndsACallToADaemonThatHangs) {
  daemon_.Signal(SIGSTOP);
  const Client impatient(
      {.server = address_, .timeout = std::chrono::milliseconds(50)});
  EXPECT_EQ(impatient.ListWorlds({}).status().code(),
            absl::StatusCode::kDeadlineExceeded);
}

// gRPC relies on this while it connects. It needs a process of its own.
TEST(ClientStartTest, QueueingForAMutexLeavesErrnoAlone) {
  const Client client({.server = "127.0.0.1:0"});
  absl::Mutex mutex;
  mutex.Lock();
  const auto wait = [&] {
    errno = EINPROGRESS;
    const absl::MutexLock lock(&mutex);
    EXPECT_THAT(errno, ::testing::AnyOf(EINPROGRESS, EWOULDBLOCK));
  };
  const std::jthread first(wait);
  const std::jthread second(wait);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  mutex.Unlock();
}

}  // namespace
}  // namespace physd::e2e
