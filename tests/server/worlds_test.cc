// A world's life and its clock.
#include <future>

#include "tests/server/watcher.h"

namespace physd::test {
namespace {

using Worlds = ServiceTest;

TEST_F(Worlds, CreateReturnsIdsAndDefaults) {
  const auto created = Create(kFloor + "bodies { colliders {" + kBall + "} }" +
                              "joints { body_b: 1 fixed {} }");
  EXPECT_THAT(created.body_ids(), testing::ElementsAre(1, kFirstAssignedId));
  EXPECT_THAT(created.joint_ids(), testing::ElementsAre(kFirstAssignedId));
  EXPECT_TRUE(Holds(created.world(), R"(
      name: 'w' paused: true body_count: 2 collider_count: 2 joint_count: 1
      settings { tick_rate_hz: 60 substeps: 4 gravity { y: -9.81 }
                 max_push_out_speed: 3 })"));
  EXPECT_EQ(GetWorld().epoch(), created.world().epoch());
}

TEST_F(Worlds, NamesAreChecked) {
  for (const std::string name : {"", "a b", "../x", "-x", "a\\n"}) {
    EXPECT_TRUE(Refused(StatusOf(&Stub::CreateWorld, "name: '" + name + "'"),
                        kInvalid, "name"));
  }
  Create("");
  EXPECT_TRUE(
      Refused(StatusOf(&Stub::CreateWorld, "name: 'w'"), kTaken, "name"));
  EXPECT_TRUE(
      Refused(StatusOf(&Stub::GetWorld, "name: 'x'"), kNotFound, "name"));
}

TEST_F(Worlds, ABadSceneMakesNoWorld) {
  EXPECT_TRUE(Refused(
      StatusOf(&Stub::CreateWorld,
               "name: 'w' scene {" + kFloor +
                   SceneBody(2, "shape { sphere { radius: -1 } }") + "}"),
      kInvalid, "scene.bodies[1].colliders[0].shape.sphere.radius"));
  EXPECT_TRUE(Refused(StatusOf(&Stub::CreateWorld, R"(name: 'w' scene {
          script { tick: 9 commands { remove_body { id: 4 } } } })"),
                      kNotFound, "scene.script[0].commands[0].remove_body.id"));
  EXPECT_THAT(Call(&Stub::ListWorlds, "").worlds(), testing::IsEmpty());
}

TEST_F(Worlds, AreListedByNameInPages) {
  for (const char* name : {"c", "a", "e", "b", "d"}) Create("", name);
  Call(&Stub::DeleteWorld, "name: 'd'");
  std::string names;
  std::string token;
  do {
    const auto page =
        Call(&Stub::ListWorlds, "page_size: 3 page_token: '" + token + "'");
    for (const v1::World& world : page.worlds()) names += world.name();
    names += "|";
    token = page.next_page_token();
  } while (!token.empty());
  EXPECT_EQ(names, "abc|e|");
}

TEST_F(Worlds, AStaleEpochAbortsWrites) {
  const uint64_t old = Create("").world().epoch();
  Call(&Stub::DeleteWorld, absl::StrCat("name: 'w' epoch: ", old));
  Create("");
  const std::string stale = absl::StrCat(": 'w' epoch: ", old);
  for (const absl::Status& status :
       {StatusOf(&Stub::StepWorld, "name" + stale),
        StatusOf(&Stub::ResumeWorld, "name" + stale),
        StatusOf(&Stub::DeleteWorld, "name" + stale),
        StatusOf(&Stub::ApplyCommands, "world" + stale)}) {
    EXPECT_TRUE(Refused(status, absl::StatusCode::kAborted, "epoch"));
  }
}

TEST_F(Worlds, StepAtTheirOwnRate) {
  for (const int rate : {1, 60, 10'000}) {
    const std::string name = absl::StrCat("at", rate);
    Create(absl::StrCat("settings { disable_sleeping: true tick_rate_hz: ",
                        rate, "}", SceneBody(1, kBall)),
           name);
    const auto stepped = Call(
        &Stub::StepWorld,
        absl::StrCat("name: '", name,
                     "' view: STEP_VIEW_FRAME_WITH_VELOCITIES ticks: ", rate));
    EXPECT_EQ(stepped.frame().tick(), rate);
    EXPECT_THAT(stepped.frame().poses().linear_velocities(),
                testing::ElementsAre(0, testing::FloatNear(-9.81, 0.01), 0));
  }
}

TEST_F(Worlds, RunTogetherAndNeverAheadOfTime) {
  const std::vector<int> rates = {20, 60, 1000, 10'000};
  const server::Time start = server::Clock::now();
  for (const int rate : rates) {
    Call(&Stub::CreateWorld,
         absl::StrCat("name: 'at", rate, "' scene { settings { tick_rate_hz: ",
                      rate, "}", SceneBody(1, kBall), "}"));
  }
  for (const int rate : rates) {
    v1::World world;
    ASSERT_TRUE(Eventually([&] {
      world = GetWorld(absl::StrCat("at", rate));
      return world.tick() >= rate / 5U;
    }));
    const server::Seconds passed = server::Clock::now() - start;
    EXPECT_LE(world.tick() + world.dropped_ticks(), passed.count() * rate + 1);
  }
}

TEST_F(Worlds, OneThatCannotKeepUpDropsTimeButNotPhysics) {
  std::string scene =
      "settings { tick_rate_hz: 10000 substeps: 256 disable_sleeping: true }";
  for (int i = 2; i < 100; ++i)
    scene += SceneBody(i, kCube, At(1.01 * (i - 50), 0.5));
  Create(scene + kFloor + SceneBody(100, kBall, At(0, 0, 99)));
  Call(&Stub::ResumeWorld, "name: 'w'");
  ASSERT_TRUE(Eventually([&] { return GetWorld().dropped_ticks() > 0; }));
  const uint64_t tick = Call(&Stub::PauseWorld, "name: 'w'").world().tick();
  EXPECT_NEAR(GetBody(100).linear_velocity().y() * 10'000 / tick, -9.81, 0.1);
}

TEST_F(Worlds, PauseStopsTheClockAndAllowsSteps) {
  Create("settings { tick_rate_hz: 1000 }" + SceneBody(1, kBall));
  EXPECT_FALSE(Call(&Stub::ResumeWorld, "name: 'w'").world().paused());
  EXPECT_TRUE(
      Refused(StatusOf(&Stub::StepWorld, "name: 'w'"), kWrongState, "name"));
  ASSERT_TRUE(Eventually([&] { return GetWorld().tick() > 3; }));
  const uint64_t tick = Call(&Stub::PauseWorld, "name: 'w'").world().tick();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(Step(7).tick(), tick + 7);
  EXPECT_TRUE(Refused(StatusOf(&Stub::StepWorld, "name: 'w' ticks: 0"),
                      kInvalid, "ticks"));
}

TEST_F(Worlds, AnIdleOneCountsTicksWithoutStepping) {
  Create("settings { tick_rate_hz: 10000 }" + kFloor);
  Step();
  const v1::World before = Call(&Stub::ResumeWorld, "name: 'w'").world();
  ASSERT_TRUE(Eventually([&] { return GetWorld().tick() > 1000; }));
  EXPECT_EQ(GetWorld().profile().steps(), before.profile().steps());
  EXPECT_EQ(GetWorld().sequence(), before.sequence());
  Apply({"add_body {" + BodyFields(2, kBall, At(0, 100)) + "}"});
  EXPECT_TRUE(Eventually([&] { return GetBody(2).position().y() < 99.99; }));
}

TEST_F(Worlds, AnIdleOneWakesForAQueuedBatch) {
  Create("settings { tick_rate_hz: 1000 }");
  Apply({"add_body { id: 7 }"}, "tick: 100");
  Watcher watcher(*stub, "worlds: 'w'");
  watcher.Next();
  Call(&Stub::ResumeWorld, "name: 'w'");
  while (watcher.mirror("w").bodies.empty()) ASSERT_TRUE(watcher.Next());
  EXPECT_EQ(watcher.mirror("w").tick, 100);
}

TEST_F(Worlds, ARunningOneFollowsANewRate) {
  Create("settings { tick_rate_hz: 1 }" + SceneBody(1, kBall));
  Call(&Stub::ResumeWorld, "name: 'w'");
  Apply({"update_settings { tick_rate_hz: 5000 }"});
  EXPECT_TRUE(Eventually([&] { return GetWorld().tick() > 500; }));
}

TEST_F(Worlds, GiveTheSameBitsHoweverTheyAreStepped) {
  std::string scene = kFloor;
  for (int i = 2; i < 12; ++i)
    scene += SceneBody(i, kCube, At(0.3 * i, i * 1.1));
  Create(scene, "once");
  Create(scene, "often");
  for (int i = 0; i < 59; ++i) Step(10, "often");
  const auto hash = [&](const std::string& request) {
    return Call(&Stub::StepWorld, "view: STEP_VIEW_REPORT " + request)
        .report()
        .state_hash();
  };
  const std::string expected = hash("name: 'once' ticks: 600");
  EXPECT_EQ(expected.size(), 16);
  EXPECT_EQ(hash("name: 'often' ticks: 10"), expected);
}

TEST_F(Worlds, AStepsFrameHoldsWhatFellAsleepOnTheWay) {
  Create(kFloor + SceneBody(2, kCube, At(0, 1)));
  const v1::Frame frame = Step(300);
  EXPECT_TRUE(Holds(frame, R"(tick: 300 poses { ids: 2 sleeping_ids: 2 }
      events { collision_started { body_a: 1 body_b: 2 } })"));
  EXPECT_NEAR(frame.poses().positions(1), 0.5, 0.01);
  const v1::Profile profile = GetWorld().profile();
  EXPECT_GT(profile.solve_seconds(), 0);
  EXPECT_GT(profile.step_seconds(), profile.solve_seconds());
}

TEST_F(Worlds, AResultThatIsTooLargeIsLeftOut) {
  Create(SceneBody(1, kBall));
  EXPECT_TRUE(Holds(Call(&Stub::StepWorld, "name: 'w' max_response_bytes: 50"),
                    "world { tick: 1 } too_large: true"));
}

class LongSteps : public ServiceTest {
 protected:
  // Starts minutes of work, and returns once it is under way.
  std::future<absl::Status> Start() {
    std::string scene = "settings { disable_sleeping: true substeps: 256 }";
    for (int i = 2; i < 50; ++i) scene += SceneBody(i, kCube, At(2 * i, 0.5));
    Create(scene + kFloor);
    auto outcome = std::async(std::launch::async, [this] {
      v1::StepWorldResponse response;
      return FromGrpc(stub->StepWorld(
          &context, Parse<v1::StepWorldRequest>("name: 'w' ticks: 1000000"),
          &response));
    });
    EXPECT_TRUE(Eventually([&] { return GetWorld().tick() > 0; }));
    return outcome;
  }

  grpc::ClientContext context;
};

TEST_F(LongSteps, StopWhenCancelled) {
  std::future<absl::Status> outcome = Start();
  context.TryCancel();
  EXPECT_TRUE(absl::IsCancelled(outcome.get()));
  EXPECT_LT(Step().tick(), 1'000'000);
}

TEST_F(LongSteps, StopWhenTheWorldIsDeleted) {
  std::future<absl::Status> outcome = Start();
  Call(&Stub::DeleteWorld, "name: 'w'");
  EXPECT_TRUE(Refused(outcome.get(), kNotFound, "name"));
}

TEST_F(LongSteps, StopWithTheDaemon) {
  std::future<absl::Status> outcome = Start();
  server.reset();
  EXPECT_TRUE(absl::IsUnavailable(outcome.get()));
}

}  // namespace
}  // namespace physd::test
