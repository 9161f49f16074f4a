#include <csignal>
#include <fstream>
#include <thread>

#include "nlohmann/json.hpp"
#include "tests/e2e/physctl.h"

namespace physd::e2e {
namespace {

using nlohmann::json;

// A busy test machine may make any tick late, so that alone fails nothing here.
class Loading : public Physctl {
 protected:
  static std::vector<std::string> Load(std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"load", ExampleScene("drop"), "--worlds=2",
                                 "--min-on-time=0", "--json"});
    return flags;
  }

  // Returns the name of one that is under way.
  std::string AwaitWorlds(uint64_t tick = 1) {
    std::vector<v1::World> worlds;
    EXPECT_TRUE(Eventually([&] {
      worlds = Must(client_.ListAllWorlds()).worlds;
      return worlds.size() == 2 &&
             std::min(worlds[0].tick(), worlds[1].tick()) >= tick;
    }));
    return worlds.at(0).name();
  }
};

TEST_F(Loading, CountsWhatWasSentAndRemovesItsWorlds) {
  const json report =
      json::parse(Succeed(Load({"--duration=1s", "--subscribers=3",
                                "--stream-per-world", "--rate=20"})));
  EXPECT_EQ(report["streams"], 6);
  EXPECT_EQ(report["awake_bodies"], 4);
  EXPECT_GT(report["timely_ticks"], 0);
  EXPECT_GT(report["daemon_cores"], 0);
  EXPECT_GT(report["world_cores"]["steps"], 0);
  EXPECT_GE(report["commands"]["sent"],
            report["command_to_frame_ms"]["samples"]);
  EXPECT_GT(report["bytes_per_second"], 0);
  // Two worlds, 20 a second, and at most the warm-up's besides.
  EXPECT_THAT(report["command_to_frame_ms"]["samples"].get<int>(),
              AllOf(testing::Gt(0), testing::Le(46)));
  // The crate lands in every world, for every subscriber.
  EXPECT_GE(report["events"], 6);
  EXPECT_EQ(report["missing_events"], 0);
  EXPECT_EQ(WorldCount(), 0);
}

TEST_F(Loading, DurableWorldsAreMeasuredAndDoNotComeBack) {
  const std::string data = "--data-dir=" + (folder_ / "data").string();
  Restart({data});
  Process load(Command(Load({"--duration=2s", "--durable"})));
  v1::GetWorldRequest request;
  request.set_name(AwaitWorlds());
  EXPECT_TRUE(Must(client_.GetWorld(request)).world().durable());
  const Outcome outcome = load.Finish();
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_GT(json::parse(outcome.output)["command_to_frame_ms"]["samples"], 0);
  Restart({data});
  EXPECT_EQ(WorldCount(), 0);
}

TEST_F(Loading, ADaemonThatStallsCannotHideIt) {
  Process load(Command(Load({"--duration=2s", "--rate=50", "--min-on-time=99",
                             "--max-latency=200ms"})));
  AwaitWorlds(30);
  daemon_.Signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::milliseconds(600));
  daemon_.Signal(SIGCONT);
  const Outcome outcome = load.Finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors,
              AllOf(HasSubstr("under 99%"), HasSubstr("over 200 ms")));
  const json report = json::parse(outcome.output);
  // A sender that waited for answers would have one slow sample, below p99.
  EXPECT_GT(report["command_to_frame_ms"]["p99"], 500);
  EXPECT_GT(report["dropped_ticks"], 40);
  EXPECT_LT(report["on_time_percent"], 85);
}

TEST_F(Loading, EventsThatNeverArriveAreCounted) {
  // Each tick, 100 colliders enter or leave 100 sensors, and the reader has
  // stopped.
  json scene = {{"settings", {{"gravity", json::object()}}}};
  const json collider = json::parse(R"({"shape": {"sphere": {"radius": 1}}})");
  json sensors = {{"id", 1}, {"type", "BODY_TYPE_STATIC"}};
  json visitor = {{"id", 2}, {"position", {{"x", 9}}}};
  for (int i = 0; i < 100; ++i) {
    visitor["colliders"].push_back(collider);
    sensors["colliders"].push_back(collider);
    sensors["colliders"].back()["sensor"] = true;
  }
  scene["bodies"] = {sensors, visitor};
  for (int tick = 30; tick < 80; ++tick) {
    const json teleport = {
        {"teleport", {{"id", 2}, {"position", {{"x", tick % 2 * 9}}}}}};
    scene["script"].push_back(
        {{"tick", tick}, {"commands", json::array({teleport})}});
  }
  Process load(
      Command({"load", WriteFile("storm.json", scene.dump()), "--worlds=2",
               "--duration=1", "--min-on-time=0", "--json"}));
  AwaitWorlds();
  load.Signal(SIGSTOP);
  AwaitWorlds(85);
  load.Signal(SIGCONT);
  const Outcome outcome = load.Finish();
  EXPECT_THAT(outcome.errors, HasSubstr("events went missing"));
  const json report = json::parse(outcome.output);
  EXPECT_EQ(report["events"].get<int>() + report["missing_events"].get<int>(),
            2 * 50 * 100 * 100);
}

TEST_F(Loading, FindsTheMostWorldsThatTheDaemonTakes) {
  Restart({"--max-worlds=5"});
  const json report =
      json::parse(Succeed(Load({"--duration=0.3", "--find-capacity"})));
  EXPECT_EQ(report["capacity"], 5);
  std::vector<int> tried;
  for (const json& trial : report["trials"]) tried.push_back(trial["worlds"]);
  EXPECT_THAT(tried, testing::ElementsAre(2, 4, 8, 6, 5));
  EXPECT_EQ(WorldCount(), 0);
}

TEST_F(Loading, ThePageHasChartsAndShowsNamesAsText) {
  const std::string scene = folder_ / "<b>&.json";
  std::filesystem::copy_file(ExampleScene("drop"), scene);
  const std::string file = folder_ / "report.html";
  const Outcome outcome =
      Process(Command({"load", scene, "--worlds=1", "--duration=0.5",
                       "--compact", "--max-lateness=1ns", "--html=" + file}))
          .Finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, HasSubstr("command to frame"));
  std::string page;
  std::getline(std::ifstream(file), page, '\0');
  EXPECT_THAT(page, AllOf(HasSubstr("&lt;b&gt;&amp;.json"),
                          HasSubstr("<polyline points=\""),
                          HasSubstr("tick lateness at p99"),
                          Not(HasSubstr("nan")), Not(HasSubstr("http"))));
}

TEST_F(Loading, ItsWorldsGoWhenItIsInterruptedOrKilled) {
  Process interrupted(Command(Load({"--duration=1h"})));
  AwaitWorlds();
  interrupted.Signal(SIGINT);
  EXPECT_EQ(interrupted.Finish().status, 128 + SIGINT);
  EXPECT_EQ(WorldCount(), 0);

  Process killed(Command(Load({"--duration=1h", "--lease=1", "--rate=0"})));
  AwaitWorlds(75);
  killed.Signal(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return WorldCount() == 0; }));
}

TEST_F(Loading, ItEndsAndFailsWhenTheDaemonHangsOrDies) {
  for (const int signal : {SIGSTOP, SIGKILL}) {
    Restart();
    Process load(Command(Load({"--duration=1.5", "--timeout=1"})));
    AwaitWorlds(15);
    daemon_.Signal(signal);
    const Outcome outcome = load.Finish();
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors,
                HasSubstr("a daemon was lost: the daemon did not come back"));
    const json report = json::parse(outcome.output);
    ASSERT_EQ(report["interruptions"].size(), 1);
    EXPECT_EQ(report["interruptions"][0]["recovered"], false);
    if (signal == SIGSTOP) {
      EXPECT_GT(report["commands"]["lost"], 0);
    }
  }
}

TEST_F(Loading, ItMakesItsWorldsAgainAfterARestart) {
  Process load(Command(Load({"--duration=4"})));
  const std::string name = AwaitWorlds(15);
  Restart();
  EXPECT_EQ(AwaitWorlds(15), name);
  const Outcome outcome = load.Finish();
  // A crash under load must not pass unless that was asked for.
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, ContainsRegex("was away for [0-9.]+ s"));
  const json report = json::parse(outcome.output);
  EXPECT_EQ(report["failures"].size(), 1) << report["failures"];
  ASSERT_EQ(report["interruptions"].size(), 1);
  const json& gap = report["interruptions"][0];
  EXPECT_EQ(gap["recovered"], true);
  EXPECT_EQ(gap["worlds_remade"], 2);
  EXPECT_GT(gap["seconds"], 0);
  EXPECT_EQ(gap["requests_lost"], report["commands"]["lost"]);
  EXPECT_EQ(WorldCount(), 0);
}

TEST_F(Loading, ItResumesDurableWorldsAfterARestart) {
  const std::string data = "--data-dir=" + (folder_ / "data").string();
  Restart({data});
  Process load(Command(Load({"--duration=4", "--durable", "--max-outage=1m"})));
  AwaitWorlds(15);
  Restart({data});
  const Outcome outcome = load.Finish();
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const json gaps = json::parse(outcome.output)["interruptions"];
  ASSERT_EQ(gaps.size(), 1);
  EXPECT_EQ(gaps[0]["worlds_resumed"], 2);
  EXPECT_EQ(gaps[0]["worlds_remade"], 0);
  EXPECT_EQ(WorldCount(), 0);
}

TEST_F(Loading, APlanThatCannotWorkIsRefusedAtOnce) {
  EXPECT_THAT(Refuse({"load", WriteFile("empty.json", "{}")}),
              HasSubstr("no body that can move"));
  EXPECT_THAT(Refuse(Load({"--worlds=20000"}), 2), HasSubstr("at most 10000"));
  EXPECT_THAT(Refuse(Load({"--html=" + (folder_ / "no/page.html").string()})),
              HasSubstr("cannot be written"));
  EXPECT_THAT(Refuse(Load({"--duration=soon"}), 2), HasSubstr("--duration"));
  EXPECT_THAT(Refuse(Load({"--find-capacity", "--allow-sleep"}), 2),
              HasSubstr("--find-capacity"));
  EXPECT_THAT(Refuse(Load({"--duration=1h", "--html=" + folder_.string()})),
              HasSubstr("Is a directory"));
}

}  // namespace
}  // namespace physd::e2e
