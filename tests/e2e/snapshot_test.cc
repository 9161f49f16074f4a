// Saves, snapshots, forks, exported scenes and recordings.
#include <xxhash.h>

#include <csignal>
#include <fstream>
#include <sstream>

#include "google/protobuf/util/json_util.h"
#include "physd/v1/snapshot.pb.h"
#include "tests/e2e/game.h"

namespace physd::e2e {

namespace {

using testing::HasSubstr;

class Snapshots : public GameTest {
 protected:
  // Sleepers, joints, a character, a move to a target, and a queued batch.
  void BuildLively() {
    Build(Bouncers(8) + SceneBody(20, kCube, At(9, 0.5)) +
          SceneBody(21, kCube, At(9, 1.5)) +
          SceneBody(22, kCube, "type: BODY_TYPE_KINEMATIC" + At(-9, 0.6)) +
          SceneBody(23, kBall, "character {}" + At(5, 1)) +
          "bodies { name: 'assigned' position { x: 4 y: 4 } colliders {" +
          kCube +
          "} }"
          "joints { body_a: 2 body_b: 3 distance { length: 2 } }");
    Apply(
        "commands { set_kinematic_target { id: 22 position { y: 0.6 } ticks: "
        "200 } }"
        "commands { move_character { id: 23 velocity { z: 1 } } }");
    Apply("tick: 130 commands { add_body { position { x: 9 y: 3 } colliders {" +
          kBall + "} } }");
    Step(90);
    EXPECT_TRUE(BodyOf(20).sleeping());
  }

  v1::StepReport StepOther(const std::string& name, int ticks) {
    return Must(client_.StepWorld(Parse<v1::StepWorldRequest>(
                    absl::StrCat("view: STEP_VIEW_REPORT name: '", name,
                                 "' ticks: ", ticks))))
        .report();
  }

  absl::StatusOr<v1::RestoreWorldResponse> RestoreFrom(
      const std::string& file) {
    auto request = For<v1::RestoreWorldRequest>();
    request.set_snapshot(file);
    return client_.RestoreWorld(request);
  }

  std::string TakeSnapshot() {
    return Must(client_.SnapshotWorld(For<v1::SnapshotWorldRequest>()));
  }

  Outcome Simulate(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {PHYSD_PATH, "simulate", "--json"});
    return Process(arguments).Finish();
  }

  Outcome Control(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {PHYSCTL_PATH, "--server=" + address_});
    return Process(arguments).Finish();
  }

  static std::string HashIn(const Outcome& outcome) {
    v1::StepReport report;
    EXPECT_TRUE(
        google::protobuf::util::JsonStringToMessage(outcome.output, &report)
            .ok())
        << outcome.errors;
    return report.state_hash();
  }
};

TEST_F(Snapshots, RestoredAndForkedWorldsGoOnBitForBit) {
  BuildLively();
  Must(client_.SaveWorld(For<v1::SaveWorldRequest>("save: 'a'")));
  const std::string file = TakeSnapshot();
  Must(client_.ForkWorld(
      For<v1::ForkWorldRequest>("name: 'fork' paused: true")));
  v1::StepReport expected = Step(150);
  expected.clear_step_seconds();
  const auto expect_same = [&](v1::StepReport report) {
    report.clear_step_seconds();
    EXPECT_EQ(report.DebugString(), expected.DebugString());
  };
  expect_same(StepOther("fork", 150));
  Must(client_.ForkWorld(
      For<v1::ForkWorldRequest>("name: 'late' save: 'a' paused: true")));
  expect_same(StepOther("late", 150));
  auto create = Parse<v1::CreateWorldRequest>("name: 'new' paused: true");
  create.set_snapshot(file);
  Must(client_.CreateWorld(create));
  expect_same(StepOther("new", 150));

  Command("remove_body { id: 2 }");
  EXPECT_EQ(
      Must(client_.RestoreWorld(For<v1::RestoreWorldRequest>("save: 'a'")))
          .world()
          .tick(),
      90);
  EXPECT_EQ(Step(150).state_hash(), expected.state_hash());
  Must(RestoreFrom(file));
  EXPECT_EQ(Step(150).state_hash(), expected.state_hash());
  EXPECT_EQ(Status().state_hash(), expected.state_hash());
  EXPECT_EQ(HashIn(Simulate({WriteFile("a.snapshot", file), "--ticks=150"})),
            expected.state_hash());
}

TEST_F(Snapshots, StartsAndEndsStayPairedAcrossARestore) {
  const v1::World first =
      Build(Bouncers(10) + SceneBody(20, kCube, At(9, 0.5)));
  FrameStream stream = Subscribe();
  OpenPairs stepped;
  const auto step = [&](int ticks) {
    const v1::StepReport report = Step(ticks);
    for (const v1::Event& event : report.events()) stepped.Take(event);
  };
  for (int round = 0; round < 6; ++round) {
    step(37);
    Must(client_.SaveWorld(For<v1::SaveWorldRequest>("save: 'a'")));
    Command("remove_body { id: 20 }");
    step(31);
    Must(client_.RestoreWorld(For<v1::RestoreWorldRequest>("save: 'a'")));
  }
  step(1);
  EXPECT_TRUE(stepped.pairs.contains({1, 20}));
  EXPECT_EQ(client_
                .ApplyCommands(For<v1::ApplyCommandsRequest>(
                    absl::StrCat("epoch: ", first.epoch())))
                .status()
                .code(),
            absl::StatusCode::kAborted);
  Delete();
  OpenPairs watched;
  int restores = 0;
  for (const v1::Frame& frame : Rest(stream)) {
    if (frame.deleted() && frame.whole() == v1::WHOLE_REASON_UNSPECIFIED &&
        frame.poses().ids().empty()) {
      EXPECT_EQ(watched.pairs, stepped.pairs);
    }
    watched.Take(frame);
    restores += frame.whole() == v1::WHOLE_REASON_RESTORED ? 1 : 0;
  }
  EXPECT_GE(restores, 1);
  EXPECT_THAT(watched.pairs, testing::IsEmpty());
}

TEST_F(Snapshots, AnExportedSceneIsAFileThatGoesOnAlike) {
  BuildLively();
  const std::string file =
      WriteFile("exported.json", Control({"export", kWorld}).output);
  ASSERT_EQ(Control({"create", "copy", file, "--paused"}).status, 0);
  const v1::StepReport copy = StepOther("copy", 50);
  const v1::StepReport original = Step(50);
  ASSERT_EQ(copy.bodies_size(), original.bodies_size());
  EXPECT_EQ(copy.tick(), 140);
  // The balls are chaotic.
  for (int i = 8; i < copy.bodies_size(); ++i) {
    EXPECT_EQ(copy.bodies(i).id(), original.bodies(i).id());
    EXPECT_NEAR(copy.bodies(i).position().x(),
                original.bodies(i).position().x(), 0.01)
        << i;
    EXPECT_NEAR(copy.bodies(i).position().z(),
                original.bodies(i).position().z(), 0.01)
        << i;
  }
}

TEST_F(Snapshots, SimulateWritesOneAndGoesOnFromIt) {
  const std::string file = folder_ / "half.snapshot";
  Simulate({ExampleScene("pyramid"), "--ticks=150", "--snapshot-out=" + file});
  EXPECT_EQ(HashIn(Simulate({file, "--ticks=150"})),
            HashIn(Simulate({ExampleScene("pyramid"), "--ticks=300"})));
  const Outcome refused =
      Simulate({file, "--ticks=1", "--snapshot-out=" + file + "/none"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.errors, HasSubstr("cannot be written"));
}

TEST_F(Snapshots, ARecordingOfALiveWorldReplaysToTheSameHash) {
  BuildLively();
  Resume();
  RecordingStream stream = client_.RecordWorld(For<v1::RecordWorldRequest>());
  std::string file = stream.Next().value();
  FrameStream frames = Subscribe();
  for (int i = 0; i < 50; ++i) {
    frames.Next();
    Command(
        absl::StrCat("apply_impulse { id: ", 2 + i % 8, " impulse { y: 2 } }"));
    EXPECT_FALSE(client_
                     .ApplyCommands(For<v1::ApplyCommandsRequest>(
                         "commands { remove_body { id: 99 } }"))
                     .ok());
  }
  Pause();
  Command("teleport { id: 20 position { y: 9 } }");
  const std::string hash = Status().state_hash();
  Delete();
  while (const std::optional<std::string> more = stream.Next()) file += *more;
  EXPECT_EQ(stream.status(), absl::OkStatus());

  const Outcome replayed = Simulate({WriteFile("bug.recording", file)});
  EXPECT_EQ(replayed.status, 0) << replayed.errors;
  EXPECT_EQ(HashIn(replayed), hash);
  v1::Snapshot more = Parse<v1::Snapshot>(
      "scene { script { tick: 100 commands { remove_body { id: 21 } } } }");
  const std::string piece = more.scene().SerializeAsString();
  more.add_scene_checksums(XXH3_64bits(piece.data(), piece.size()));
  file += more.SerializeAsString();
  const Outcome differing = Simulate({WriteFile("bug.recording", file)});
  EXPECT_EQ(differing.status, 1);
  EXPECT_THAT(differing.errors, HasSubstr("expected_state_hash"));
}

TEST_F(Snapshots, ABadOneIsRefusedAndChangesNothing) {
  BuildLively();
  const std::string file = TakeSnapshot();
  Step(5);
  // A refusal takes time too.
  const auto state = [&] {
    v1::World world = Status();
    world.clear_profile();
    world.clear_load();
    return world.DebugString();
  };
  const std::string before = state();
  for (const auto& [at, field] :
       {std::pair(size_t{200}, "snapshot.scene"),
        std::pair(file.size() - 200, "snapshot.caches")}) {
    std::string flipped = file;
    flipped[at] ^= 1;
    EXPECT_TRUE(Refused(RestoreFrom(flipped).status(), kInvalid, field));
  }
  const std::string newer =
      file + Parse<v1::Snapshot>("format_version: 3").SerializeAsString();
  for (const std::string& bad :
       {file.substr(0, file.size() - 2), file.substr(0, 100), newer,
        std::string("{}")}) {
    EXPECT_TRUE(Refused(RestoreFrom(bad).status(), kInvalid,
                        "snapshot.format_version"));
  }
  EXPECT_TRUE(Refused(
      client_.RestoreWorld(For<v1::RestoreWorldRequest>("save: 'b'")).status(),
      kNotFound, "save"));
  EXPECT_EQ(state(), before);
}

TEST_F(Snapshots, OneOfAnotherEngineRevisionOpensWithAWarning) {
  BuildLively();
  const int bodies = Status().body_count();
  const auto restored = Must(RestoreFrom(
      TakeSnapshot() +
      Parse<v1::Snapshot>("engine_revision: 999").SerializeAsString()));
  EXPECT_THAT(restored.warnings(),
              testing::ElementsAre(HasSubstr("not bit for bit")));
  EXPECT_EQ(restored.world().body_count(), bodies);
}

// Every later release must open these files. Never write them anew.
TEST_F(Snapshots, EachFormatVersionStillOpens) {
  for (const char* file : {TEST_DATA_PATH "/version_1.recording",
                           TEST_DATA_PATH "/version_2.recording"}) {
    ASSERT_EQ(Control({"create", kWorld, file, "--paused"}).status, 0);
    EXPECT_TRUE(Holds(Status(), "tick: 30 body_count: 4"));
    EXPECT_EQ(Step(30).bodies_size(), 3);
    EXPECT_EQ(BodyOf(9).name(), "recorded");
    ASSERT_EQ(Control({"delete", kWorld}).status, 0);
  }
}

TEST_F(Snapshots, PhysctlDoesItAll) {
  CreateExample("drop");
  const std::string file = folder_ / "file";
  Step(10);
  EXPECT_EQ(Control({"save", kWorld, "a"}).output,
            "saved world at tick 10 as a\n");
  Step(10);
  EXPECT_EQ(Control({"snapshot", kWorld, file}).status, 0);
  EXPECT_EQ(Control({"restore", kWorld, "--save=a"}).output,
            "restored world to tick 10\n");
  EXPECT_EQ(Control({"fork", kWorld, "b", "--paused", "--lease=99"}).output,
            "created b at tick 10\n");
  EXPECT_EQ(Control({"restore", kWorld, file}).output,
            "restored world to tick 20\n");
  EXPECT_EQ(Control({"forget", kWorld, "a"}).status, 0);
  EXPECT_THAT(Status().saves(), testing::IsEmpty());

  Process recorder(
      {PHYSCTL_PATH, "--server=" + address_, "record", kWorld, file});
  EXPECT_THAT(recorder.ReadLine(), HasSubstr("recording"));
  const std::string hash = Step(40).state_hash();
  Delete();
  EXPECT_EQ(recorder.Finish().status, 0);
  EXPECT_EQ(HashIn(Simulate({file})), hash);
}

TEST_F(Snapshots, AnInterruptedRecordingReplays) {
  CreateExample("drop");
  const std::string file = folder_ / "file";
  Process recorder(
      {PHYSCTL_PATH, "--server=" + address_, "record", kWorld, file});
  EXPECT_THAT(recorder.ReadLine(), HasSubstr("recording"));
  Step(40);
  recorder.Signal(SIGINT);
  EXPECT_EQ(recorder.Finish().status, 128 + SIGINT);
  EXPECT_EQ(Simulate({file}).status, 0);
}

}  // namespace

}  // namespace physd::e2e
