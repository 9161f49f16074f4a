// `physctl load` with a recording.
#include <algorithm>
#include <fstream>
#include <functional>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "tests/e2e/game.h"
#include "tests/e2e/physctl.h"

namespace physd::e2e {
namespace {

using nlohmann::json;

constexpr char kDownwardRay[] =
    "ray_cast { origin { y: 9 } direction { y: -1 } }";

class Replaying : public Physctl {
 protected:
  // Records what `play` does to a world of a floor and a ball that never
  // sleeps.
  std::string Record(const std::function<void()>& play) {
    Create(Parse<v1::Scene>(
        "settings { disable_sleeping: true history_seconds: 1 }" + kFloor +
        SceneBody(2, kBall, At(0, 2, 0))));
    Step(100);
    const std::string file = folder_ / "match.recording";
    Process recorder(Command({"record", kWorld, file}));
    EXPECT_THAT(recorder.ReadLine(), HasSubstr("recording"));
    play();
    Succeed({"delete", kWorld});
    EXPECT_EQ(recorder.Finish().status, 0);
    return file;
  }

  // A busy test machine may make any tick late, so that alone fails nothing
  // here.
  static std::vector<std::string> Load(const std::string& file,
                                       std::vector<std::string> flags) {
    flags.insert(flags.begin(),
                 {"load", file, "--worlds=2", "--min-on-time=0", "--json"});
    return flags;
  }

  static std::string BytesOf(const std::string& file) {
    std::ifstream stream(file, std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
  }

  std::vector<v1::World> Worlds() {
    return Must(client_.ListAllWorlds()).worlds;
  }
};

TEST_F(Replaying, EachCopyGetsTheRecordedTrafficAtItsPace) {
  const std::string file = Record([&] {
    const auto watch = [&](const std::string& options) {
      FrameStream stream = client_.WatchWorlds(
          Parse<v1::WatchWorldsRequest>("worlds: 'world' " + options));
      EXPECT_TRUE(stream.Next());
      return stream;
    };
    ExchangeStream leaver = client_.Exchange();
    const auto send = [&](const std::string& input) {
      leaver.Send(Parse<v1::ExchangeRequest>("inputs {" + input + "}"));
      while (!leaver.Next().value().has_reply()) continue;
    };
    send("watch { worlds: 'world' include_velocities: true }");
    Apply("commands { add_body { id: 7 } } commands { wake_body { id: 2 } }");
    Step(5);
    send("unwatch: 'world'");
    send(absl::StrCat("query { world: 'world' queries {", kDownwardRay,
                      "} queries { at_tick: 102 ", kDownwardRay, "} }"));
    const FrameStream stayer =
        watch("every: 3 interest { region { follow: 2 radius: 5 } }");
    // The rest comes a minute later, which the load never reaches.
    Step(3600);
    Apply("commands { remove_body { id: 7 } }");
    Step(1);
  });
  Process load(Command(Load(file, {"--duration=3"})));
  EXPECT_TRUE(Eventually([&] {
    const std::vector<v1::World> worlds = Worlds();
    if (worlds.size() < 2) return false;
    v1::GetWorldRequest request;
    request.set_name(worlds[1].name());
    request.set_include_costliest(true);
    const v1::World copy = Must(client_.GetWorld(request)).world();
    return copy.tick() > 100 && copy.body_count() == 3 &&
           copy.subscriber_count() == 1 &&
           std::ranges::any_of(
               copy.profile().costliest_subscribers(), [](const auto& group) {
                 return group.options().every() == 3 &&
                        group.options().interest().region().follow() == 2;
               });
  }));
  const Outcome outcome = load.Finish();
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const json report = json::parse(outcome.output);
  EXPECT_EQ(report["recording"]["subscribers"], 1);
  EXPECT_EQ(report["recorded_subscriptions"], 4);
  for (const char* kind : {"commands", "queries"}) {
    EXPECT_EQ(
        report[kind],
        json::parse(R"({"sent": 4, "skipped": 0, "refused": 0, "lost": 0})"));
  }
  EXPECT_GT(report["tick_lateness_ms"]["samples"], 0);
  EXPECT_GT(report["world_cores"]["publishing"], 0);
  EXPECT_EQ(WorldCount(), 0);
}

TEST_F(Replaying, OptionsChangeInPlaceAndEachQueryHasItsOwnStatus) {
  const std::string start = BytesOf(Record([&] { Step(3600); }));
  const std::string reads = absl::StrCat(
      "reads { tick: 100 subscription: 1 subscribed { subscription: 7 "
      "share_shapes: true byte_budget: 500 queries {",
      kDownwardRay, "} } }",
      "reads { tick: 102 subscription: 1 subscribed { subscription: 7 "
      "idle_ticks: true omit_poses: true events {} } }",
      "reads { tick: 104 query { queries {", kDownwardRay,
      "} queries { relative_to: 99 ", kDownwardRay, "} } }");
  const std::string file = WriteFile(
      "with_reads", start + Parse<v1::Snapshot>(reads).SerializeAsString());
  const json report = json::parse(Succeed(Load(file, {"--duration=2"})));
  EXPECT_EQ(report["recorded_subscriptions"], 2);
  EXPECT_GT(report["tick_lateness_ms"]["samples"], 0);
  EXPECT_EQ(report["queries"]["sent"], 4);
  EXPECT_EQ(report["queries"]["refused"], 2);
}

TEST_F(Replaying, ACopyStartsOverFromTheFirstState) {
  // The id would be taken, unless the world is put back.
  std::string file = Record([&] {
    Apply("commands { add_body { id: 7 } }");
    Step(6);
  });
  const std::string reads = absl::StrCat(
      "reads { tick: 100 subscription: 1 subscribed { every: 2 } }",
      "reads { tick: 104 query { queries { at_tick: 101 ", kDownwardRay,
      "} } }");
  file =
      WriteFile("with_reads",
                BytesOf(file) + Parse<v1::Snapshot>(reads).SerializeAsString());
  const json report =
      json::parse(Succeed(Load(file, {"--duration=2", "--stream-per-world"})));
  EXPECT_NEAR(report["recording"]["seconds"].get<double>(), 0.1, 1e-9);
  EXPECT_EQ(report["streams"], 4);
  EXPECT_GT(report["replays_restarted"], 2);
  for (const char* kind : {"commands", "queries"}) {
    EXPECT_GE(report[kind]["sent"], report["replays_restarted"]);
    EXPECT_EQ(report[kind]["lost"], 0);
  }
  EXPECT_EQ(report["commands"]["refused"], 0);
  EXPECT_GT(report["query_to_answer_ms"]["samples"], 0);
  EXPECT_GE(report["recorded_subscriptions"], report["replays_restarted"]);
}

TEST_F(Replaying, ItsLengthFollowsTheTickRate) {
  const std::string file = Record([&] {
    Step(30);
    Apply("commands { update_settings { tick_rate_hz: 20 } }");
    Step(30);
  });
  const json report = json::parse(Succeed(Load(file, {"--duration=1"})));
  EXPECT_NEAR(report["recording"]["seconds"].get<double>(), 0.5 + 1.5, 1e-9);
}

TEST_F(Replaying, TheCopiesStartOneAfterAnother) {
  Process load(Command(Load(Record([&] { Step(600); }), {"--duration=1h"})));
  EXPECT_TRUE(Eventually([&] {
    const std::vector<v1::World> worlds = Worlds();
    return worlds.size() == 2 && !worlds[1].paused() &&
           worlds[0].tick() > worlds[1].tick() + 30;
  }));
}

TEST_F(Replaying, ASearchTakesRecordingsOfEachFormat) {
  Restart({"--max-worlds=3"});
  for (const char* file : {TEST_DATA_PATH "/version_1.recording",
                           TEST_DATA_PATH "/version_2.recording"}) {
    const json report =
        json::parse(Succeed(Load(file, {"--duration=0.7", "--find-capacity"})));
    EXPECT_EQ(report["capacity"], 3);
    EXPECT_GT(report["commands"]["sent"], 0);
    EXPECT_EQ(report["subscribers"], 1);
  }
}

TEST_F(Replaying, AFileThatIsNoLoadIsRefusedByName) {
  const std::string file = Record([&] {
    Succeed({"snapshot", kWorld, folder_ / "still"});
    Apply("commands { add_body { name: 'late' } }");
    Step(6);
  });
  const std::string bytes = BytesOf(file);
  std::string flipped = bytes;
  flipped[bytes.rfind("late")] ^= 1;
  for (const std::string& bad :
       {flipped, bytes.substr(0, bytes.size() - 3), bytes.substr(0, 50)}) {
    EXPECT_THAT(Refuse(Load(WriteFile("bad", bad), {})),
                HasSubstr("bad: the recording is cut short or damaged"));
  }
  EXPECT_THAT(Refuse(Load(folder_ / "still", {})),
              HasSubstr("still: is a snapshot"));
  EXPECT_THAT(Refuse(Load(Record([] {}), {})), HasSubstr("covers no tick"));
  EXPECT_THAT(Refuse(Load(WriteFile("good", bytes), {"--rate=5"}), 2),
              HasSubstr("--rate is for a scene"));
  EXPECT_EQ(WorldCount(), 0);
}

}  // namespace
}  // namespace physd::e2e
