#include "tests/e2e/physctl.h"

#include <sys/stat.h>

#include <chrono>
#include <csignal>
#include <string>
#include <thread>

namespace physd::e2e {
namespace {

TEST_F(Physctl, TakesAWorldThroughItsLife) {
  EXPECT_EQ(Succeed({"create", "demo", ExampleScene("drop"), "--paused"}),
            "created demo: 4 bodies, 0 joints, 60 Hz, paused\n");
  EXPECT_THAT(Succeed({"step", "demo", "--ticks=40"}),
              HasSubstr("collision started: ground #1 and crate #2"));
  EXPECT_THAT(Succeed({"list"}), ContainsRegex("demo +paused +40 +60 +4"));
  EXPECT_THAT(Succeed({"get", "demo"}), ContainsRegex("tick +40"));
  EXPECT_THAT(Succeed({"get", "demo", "--bodies"}),
              ContainsRegex("3 +ball +dynamic"));
  EXPECT_THAT(Succeed({"get", "demo", "--body=2"}), HasSubstr("half_extents"));
  EXPECT_THAT(Succeed({"profile", "demo"}), HasSubstr("40 steps"));
  EXPECT_EQ(Succeed({"resume", "demo"}), "resumed demo at tick 40\n");
  EXPECT_THAT(Refuse({"step", "demo"}), HasSubstr("running"));
  EXPECT_TRUE(ParseLines<v1::World>(Succeed({"pause", "demo", "--json"}))
                  .at(0)
                  .paused());
  Succeed({"delete", "demo"});
  EXPECT_THAT(Refuse({"get", "demo"}), HasSubstr("demo"));
}

TEST_F(Physctl, AppliesCommandsFromAnArgumentAFileAndAPipe) {
  Create({});
  Succeed(
      {"apply", kWorld, R"({"add_body": {"id": 1, "name": "a\u001b[2Jb"}})"});
  Succeed({"apply", kWorld,
           WriteFile("edit.json",
                     "\xEF\xBB\xBF[{\"addBody\":\r\n{\"id\": 2}}]\r\n")});
  EXPECT_THAT(Succeed({"apply", kWorld, "-", "--skip-missing"},
                      R"([{"remove_body": {"id": 9}},
                          {"add_joint": {"id": 5, "body_b": 2, "fixed": {}}}])"),
              AllOf(HasSubstr("commands[0]: skipped"),
                    HasSubstr("commands[1]: added id 5")));
  EXPECT_THAT(Succeed({"get", kWorld, "--joints"}),
              ContainsRegex("5 +fixed +0 +2"));
  EXPECT_THAT(Succeed({"get", kWorld, "--bodies"}),
              AllOf(HasSubstr("a\\x1b[2Jb"), Not(HasSubstr("\x1b"))));

  Succeed({"apply", kWorld, R"({"remove_body": {"id": 1}})", "--at-tick=3"});
  EXPECT_THAT(Succeed({"step", kWorld, "--ticks=3"}), HasSubstr("was applied"));
}

TEST_F(Physctl, BadCommandsAreNamedAndChangeNothing) {
  Create({});
  EXPECT_THAT(Refuse({"apply", kWorld, R"({"add_body": {"velocty": {}}})"}),
              HasSubstr("velocty"));
  EXPECT_THAT(Refuse({"apply", kWorld,
                      R"([{"add_body": {}}, {"remove_body": {"id": 77}}])"}),
              AllOf(HasSubstr("commands[1]"), HasSubstr("77")));
  EXPECT_THAT(Refuse({"apply", kWorld,
                      WriteFile("deep.json", std::string(100'000, '['))}),
              HasSubstr("deep.json: arrays nest"));
  EXPECT_THAT(Succeed({"get", kWorld}), ContainsRegex("bodies +0 "));
}

TEST_F(Physctl, UploadsTheBuffersOfAGltfAndQueriesIt) {
  WriteFile("data/my level.bin", TriangleBuffer());
  const std::string file =
      WriteFile("Level 1.GLTF", TriangleGltf("data/my%20level.bin"));
  EXPECT_THAT(
      Refuse({"create", "level", file}),
      AllOf(HasSubstr("Level 1.GLTF"), HasSubstr("--meshes-as-static")));
  Succeed({"create", "level", file, "--meshes-as-static"});
  EXPECT_EQ(
      Succeed(
          {"query", "level",
           R"({"ray_cast": {"origin": {"y": 5}, "direction": {"y": -1}}})"}),
      "queries[0]: body 1 collider 1 triangle 0 at (0.000, 2.000, 0.000) "
      "normal (0.000, 1.000, 0.000) distance 3.000\n");
}

TEST_F(Physctl, NeitherSideReadsABufferOutsideTheFilesFolder) {
  const std::string outside = WriteFile("private.bin", TriangleBuffer());
  for (const std::string& uri : {outside, std::string("../private.bin")}) {
    const std::string file = WriteFile("inner/level.gltf", TriangleGltf(uri));
    EXPECT_THAT(Refuse({"create", "level", file, "--meshes-as-static"}),
                AllOf(HasSubstr("buffers[0].uri"), HasSubstr("must lie in")));
  }
}

TEST_F(Physctl, WatchShowsARunningWorldUntilItIsDeleted) {
  CreateExample("drop");
  Process watch(Command({"watch", kWorld, "--resume", "--every=10"}));
  std::string shown;
  while (shown.find("collision started: ground #1 and crate #2") ==
         shown.npos) {
    const std::string line = watch.ReadLine();
    ASSERT_NE(line, "") << shown;
    shown += line;
  }
  EXPECT_THAT(shown,
              ContainsRegex("tick 0 +ball #3 at \\(2.000, 3.000, 0.000\\)"));
  Succeed({"delete", kWorld});
  const Outcome outcome = watch.Finish();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(
      outcome.output,
      AllOf(HasSubstr("collision ended: ground #1 and crate #2, removed"),
            HasSubstr("the world was deleted")));
}

TEST_F(Physctl, WatchEndsOnTimeOrWithTheDaemon) {
  CreateExample("drop");
  Succeed({"watch", kWorld, "--seconds=0.1"});

  Process watch(Command({"watch", kWorld, "--json"}));
  EXPECT_EQ(ParseLines<v1::Frame>(watch.ReadLine()).at(0).bodies_size(), 4);
  daemon_.Signal(SIGTERM);
  EXPECT_EQ(daemon_.Finish().status, 0);
  const Outcome outcome = watch.Finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr(address_));
}

TEST_F(Physctl, WaitsForADaemonThatIsStartingButNotForEver) {
  daemon_.Signal(SIGKILL);
  daemon_.Finish();
  EXPECT_THAT(Refuse({"list"}), HasSubstr("no daemon answers"));

  Process create(Command({"create", kWorld}));
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  daemon_ = Process(Serve({"--listen=" + address_}));
  const Outcome outcome = create.Finish();
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(WorldCount(), 1);
}

TEST_F(Physctl, SimulateAgreesWithPhysdAndLeavesNoWorld) {
  const std::string scene = ExampleScene("wrecking_ball");
  const auto remote = ParseLines<v1::StepReport>(
      Succeed({"simulate", scene, "--ticks=130", "--every=50", "--json"}));
  const auto local = ParseLines<v1::StepReport>(
      Process({PHYSD_PATH, "simulate", scene, "--ticks=130", "--every=50",
               "--json"})
          .Finish()
          .output);
  ASSERT_EQ(remote.size(), 3);
  ASSERT_EQ(local.size(), 3);
  for (size_t i = 0; i < remote.size(); ++i) {
    EXPECT_EQ(remote[i].tick(), local[i].tick());
    EXPECT_EQ(remote[i].state_hash(), local[i].state_hash());
    EXPECT_EQ(remote[i].events_size(), local[i].events_size());
  }
  EXPECT_EQ(WorldCount(), 0);
}

TEST_F(Physctl, SimulateProfilesOnRequest) {
  const std::string scene = ExampleScene("wrecking_ball");
  EXPECT_THAT(Succeed({"simulate", scene, "--ticks=5", "--profile"}),
              AllOf(HasSubstr("narrow phase"), HasSubstr("joints 7")));
  const v1::Profile profile =
      ParseLines<v1::StepReport>(
          Succeed({"simulate", scene, "--ticks=5", "--profile", "--json"}))
          .at(0)
          .profile();
  EXPECT_EQ(profile.steps(), 5);
  EXPECT_EQ(profile.joints(), 7);
}

TEST_F(Physctl, AnInterruptedSimulateLeavesNoWorld) {
  Process simulate(Command({"simulate", ExampleScene("spinning_blades"),
                            "--ticks=1000000000", "--every=1000", "--json"}));
  ASSERT_NE(simulate.ReadLine(), "");
  // The lease removes it if physctl is killed outright.
  EXPECT_GT(Must(client_.ListAllWorlds()).worlds.at(0).lease_seconds(), 0);
  simulate.Signal(SIGINT);
  EXPECT_EQ(simulate.Finish().status, 128 + SIGINT);
  EXPECT_EQ(WorldCount(), 0);
}

TEST_F(Physctl, ABadSceneIsNamedWithItsField) {
  const std::string file = WriteFile(
      "bad.json",
      R"({"bodies": [{"colliders": [{"shape": {"sphere": {"radius": -1}}}]}]})");
  EXPECT_THAT(
      Refuse({"simulate", file}),
      AllOf(HasSubstr("bad.json: bodies[0]"), HasSubstr("sphere.radius")));
  EXPECT_THAT(Refuse({"create", "a", folder_ / "gone.json"}),
              HasSubstr("gone.json: No such file"));
  EXPECT_EQ(WorldCount(), 0);
}

TEST_F(Physctl, MisuseIsExplained) {
  EXPECT_THAT(Succeed({"--help"}), HasSubstr("simulate FILE"));
  EXPECT_THAT(Succeed({"watch", "--help"}), HasSubstr("--every=K"));
  EXPECT_THAT(Refuse({"frobnicate"}, 2), HasSubstr("unknown command"));
  EXPECT_THAT(Refuse({"delete"}, 2), HasSubstr("usage: physctl delete NAME"));
  EXPECT_THAT(Refuse({"list", "--ticks=3"}, 2),
              HasSubstr("does not take --ticks"));
  EXPECT_THAT(Refuse({"step", "a", "--ticks=-3"}, 2),
              HasSubstr("--ticks: must"));
  EXPECT_THAT(Refuse({"get", "a", "--bodies", "--joint=1"}, 2),
              HasSubstr("--bodies excludes --joint"));
  EXPECT_THAT(Refuse({"list", "--colour"}, 2),
              HasSubstr("unknown flag --colour"));
  EXPECT_THAT(Succeed({"create", "--help"}),
              HasSubstr("physctl create NAME [FILE] [FLAGS]"));
  EXPECT_THAT(Succeed({"help", "step"}), HasSubstr("--ticks=N"));
  EXPECT_THAT(Refuse({"--json", "watch", "a", "--every=2"}, 2),
              HasSubstr("--json excludes --every"));
  EXPECT_THAT(Refuse({"--paused", "create", "a"}, 2),
              HasSubstr("--paused goes after"));
  EXPECT_THAT(Refuse({"step", "a", "--ticks"}, 2), HasSubstr("needs a value"));
  EXPECT_THAT(Refuse({"list", "--json=false"}, 2), HasSubstr("takes no value"));
  EXPECT_THAT(Refuse({"delete", "a", "b"}, 2), HasSubstr("usage:"));
  EXPECT_THAT(Refuse({"--", "delete", "a", "list"}, 2),
              HasSubstr("one command"));
  EXPECT_THAT(Refuse({"get", "caf\xe9"}, 2), HasSubstr("NAME: is not UTF-8"));
  EXPECT_THAT(Refuse({"restore", "a"}, 2), HasSubstr("give one of"));
  EXPECT_THAT(Refuse({"health", "first"}, 2), HasSubstr("SHARD must"));
}

TEST_F(Physctl, WordsAndValuesAreTakenAsTheyAreGiven) {
  EXPECT_THAT(Succeed({"--token=", "create", "--paused", "list"}),
              HasSubstr("created list"));
  EXPECT_THAT(Succeed({"step", "--ticks=9", "list", "--ticks", "2"}),
              HasSubstr("tick 2 "));
  EXPECT_THAT(Succeed({"watch", "list", "--seconds=100ms", "--token="}),
              Not(HasSubstr("Usage")));
  EXPECT_EQ(Succeed({"delete", "--", "list"}), "deleted list\n");
}

TEST_F(Physctl, ABatchCannotReachTheOtherFieldsOfItsRequest) {
  Create({});
  EXPECT_THAT(
      Refuse({"apply", kWorld, R"([{"add_body": {}}], "request_id": "a")"}),
      HasSubstr("more text after the array"));
  EXPECT_THAT(Succeed({"get", kWorld}), ContainsRegex("bodies +0 "));
}

TEST_F(Physctl, AFileThatCannotBeReadIsNamedWithTheCause) {
  Create({});
  const std::string wide = WriteFile("wide", std::string("\xFF\xFE{\0}\0", 6));
  EXPECT_THAT(Refuse({"apply", kWorld, wide}), HasSubstr("wide: is UTF-16"));
  EXPECT_THAT(Refuse({"list", "--token-file=" + wide}, 2), HasSubstr("UTF-16"));
  EXPECT_THAT(Refuse({"query", kWorld, folder_}), HasSubstr("Is a directory"));
  EXPECT_THAT(Refuse({"restore", kWorld, folder_ / "gone"}),
              HasSubstr("gone: No such file"));
  EXPECT_THAT(Refuse({"restore", kWorld, WriteFile("cut", "physdsnp")}),
              HasSubstr("cut: snapshot"));
}

TEST_F(Physctl, AFileIsNotBlamedForTheDaemonsRefusal) {
  Succeed({"drain"});
  EXPECT_THAT(Refuse({"create", kWorld, ExampleScene("drop")}),
              AllOf(HasSubstr("drain"), Not(HasSubstr("drop.json"))));
}

TEST_F(Physctl, WritingAFileKeepsLinksPipesPermissionsAndNeighbours) {
  namespace fs = std::filesystem;
  Create({});
  const std::string target = WriteFile("target", "old");
  const std::string neighbour = WriteFile("link.partial", "mine");
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(target, owner_only);
  fs::create_symlink(target, folder_ / "link");
  Succeed({"snapshot", kWorld, folder_ / "link"});
  EXPECT_TRUE(fs::is_symlink(folder_ / "link"));
  EXPECT_EQ(fs::status(target).permissions(), owner_only);
  EXPECT_TRUE(fs::exists(neighbour));
  Succeed({"restore", kWorld, target});

  const std::string pipe = folder_ / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  Process reader({"cat", pipe});
  Succeed({"snapshot", kWorld, pipe});
  ASSERT_TRUE(fs::is_fifo(pipe));
  EXPECT_EQ(reader.Finish().output.size(), fs::file_size(target));
}

TEST_F(Physctl, ARecordingUnderNohupOutlastsAHangUp) {
  CreateExample("drop");
  std::vector<std::string> words =
      Command({"record", kWorld, folder_ / "file"});
  words.insert(words.begin(), "nohup");
  Process record(words);
  ASSERT_THAT(record.ReadLine(), HasSubstr("recording"));
  record.Signal(SIGHUP);
  Succeed({"delete", kWorld});
  EXPECT_EQ(record.Finish().status, 0);
}

}  // namespace
}  // namespace physd::e2e
