#ifndef PHYSD_TESTS_E2E_GAME_H_
#define PHYSD_TESTS_E2E_GAME_H_

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "tests/e2e/daemon.h"
#include "tests/server/messages.h"

namespace physd::e2e {

using test::At;
using test::BodyFields;
using test::Holds;
using test::kBall;
using test::kCube;
using test::kFloor;
using test::kInvalid;
using test::kNoGravity;
using test::kNotFound;
using test::kTaken;
using test::kWrongState;
using test::Parse;
using test::Refused;
using test::SceneBody;

// The pairs of colliders that have started and not ended. It fails the test if
// a start or an end comes twice.
struct OpenPairs {
  void Take(const v1::Event& event) {
    if (const v1::Contact& start = event.collision_started();
        event.has_collision_started()) {
      ++starts;
      EXPECT_TRUE(pairs.emplace(start.collider_a(), start.collider_b()).second)
          << event.ShortDebugString();
    } else if (const v1::CollisionEnded& end = event.collision_ended();
               event.has_collision_ended()) {
      EXPECT_EQ(pairs.erase({end.collider_a(), end.collider_b()}), 1)
          << event.ShortDebugString();
    }
  }
  void Take(const v1::Frame& frame) {
    for (const v1::Event& event : frame.events()) Take(event);
  }

  std::set<std::pair<uint64_t, uint64_t>> pairs;
  int starts = 0;
};

// Shorthand for a game server's calls, in text format.
class GameTest : public DaemonTest {
 protected:
  // `text` gets the world's name.
  template <typename Request>
  static Request For(const std::string& text = "") {
    return Parse<Request>("world: 'world' " + text);
  }

  // Lively balls in a box, which keep making events.
  static std::string Bouncers(int count) {
    std::string scene = kFloor;
    for (int i = 0; i < count; ++i) {
      scene += SceneBody(
          2 + i,
          kBall + " restitution: 0.9 restitution_combine: COMBINE_MODE_MAXIMUM",
          At(0.3 * (i % 5), 1 + 1.1 * i, 0.2 * (i % 3)));
    }
    return scene;
  }

  v1::World Build(const std::string& scene) {
    return Create(Parse<v1::Scene>(scene));
  }
  void Command(const std::string& command) {
    Apply("commands {" + command + "}");
  }
  void Resume() {
    Must(client_.ResumeWorld(Parse<v1::ResumeWorldRequest>("name: 'world'")));
  }
  v1::World Pause() {
    return Must(client_.PauseWorld(
                    Parse<v1::PauseWorldRequest>("name: 'world'")))
        .world();
  }
  void Delete() {
    Must(client_.DeleteWorld(Parse<v1::DeleteWorldRequest>("name: 'world'")));
  }
  v1::World Status(const std::string& name = kWorld) {
    return Must(client_.GetWorld(Parse<v1::GetWorldRequest>(
                    "include_state_hash: true name: '" + name + "'")))
        .world();
  }

  FrameStream Watch(const std::string& options = "") {
    return client_.WatchWorlds(
        Parse<v1::WatchWorldsRequest>("worlds: 'world' " + options));
  }
  // A stream whose first frame has been taken.
  FrameStream Subscribe(const std::string& options = "",
                        v1::Frame* first = nullptr) {
    FrameStream stream = Watch(options);
    const std::optional<v1::Frame> frame = stream.Next();
    EXPECT_TRUE(frame) << stream.status();
    if (first != nullptr) *first = frame.value();
    return stream;
  }
  static std::vector<v1::Frame> Rest(FrameStream& stream) {
    std::vector<v1::Frame> frames;
    while (std::optional<v1::Frame> frame = stream.Next())
      frames.push_back(*std::move(frame));
    EXPECT_EQ(stream.status(), absl::OkStatus());
    return frames;
  }
  static std::string EventsOf(const std::vector<v1::Frame>& frames) {
    std::string text;
    for (const v1::Frame& frame : frames) {
      for (const v1::Event& event : frame.events())
        text += event.ShortDebugString() + "\n";
    }
    return text;
  }
};

}  // namespace physd::e2e

#endif  // PHYSD_TESTS_E2E_GAME_H_
