// What lets one game server take a world over from another, and recover from
// errors.
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/server/service_test.h"

namespace physd::test {
namespace {

constexpr auto kAborted = absl::StatusCode::kAborted;

class Handover : public ServiceTest {
 protected:
  std::string Claim(const std::string& owner) {
    return absl::StrCat(
        " fence: ", Call(&Stub::ClaimWorld, "world: 'w' owner: '" + owner + "'")
                        .world()
                        .fence());
  }
  std::vector<std::string> Listed(const std::string& request) {
    std::vector<std::string> names;
    const v1::ListWorldsResponse response = Call(&Stub::ListWorlds, request);
    for (const v1::World& world : response.worlds())
      names.push_back(world.name());
    return names;
  }
  std::string Score() {
    v1::World world =
        Call(&Stub::GetWorld, "name: 'w' include_game_state: true").world();
    return (*world.mutable_game_state())["score"];
  }
};

TEST_F(Handover, ANewOwnerFencesOutEveryWriteOfTheOld) {
  Create(kFloor);
  const std::string old = Claim("a");
  Apply({}, old + " request_id: 'x'");
  const std::string fence = Claim("b");
  for (const std::string& stale : {old, std::string()}) {
    for (const absl::Status& status :
         {StatusOf(&Stub::ApplyCommands, "world: 'w'" + stale),
          StatusOf(&Stub::StepWorld, "name: 'w'" + stale),
          StatusOf(&Stub::ResumeWorld, "name: 'w'" + stale),
          StatusOf(&Stub::SaveWorld, "world: 'w' save: 's'" + stale),
          StatusOf(&Stub::RestoreWorld, "world: 'w' start: true" + stale),
          StatusOf(&Stub::RenewLease, "world: 'w'" + stale),
          StatusOf(&Stub::LabelWorld, "world: 'w'" + stale),
          StatusOf(&Stub::StepWorlds, "worlds: 'w'")})
      EXPECT_TRUE(Refused(status, kAborted, "fence"));
  }
  EXPECT_TRUE(Refused(StatusOf(&Stub::DeleteWorld, "name: 'w'" + old), kAborted,
                      "fence"));
  EXPECT_TRUE(Apply({}, old + " request_id: 'x'").repeated());
  EXPECT_EQ(Call(&Stub::RestoreWorld, "world: 'w' start: true" + fence)
                .world()
                .owner(),
            "b");
  EXPECT_EQ(Call(&Stub::ForkWorld, "world: 'w' name: 'copy'").world().fence(),
            0);
  Claim("");
  EXPECT_TRUE(Refused(StatusOf(&Stub::ApplyCommands, "world: 'w'" + fence),
                      kAborted, "fence"));
  Apply({});
}

TEST_F(Handover, ALapsedLeaseCanPauseAWorldAgainAndAgain) {
  Call(&Stub::CreateWorld, "name: 'w' lease_seconds: 0.1 pause_on_lapse: true");
  for (int i = 0; i < 2; ++i) {
    EXPECT_TRUE(Eventually([&] { return GetWorld().paused(); }));
    EXPECT_EQ(GetWorld().stop_reason(), "its lease ran out");
    EXPECT_EQ(Call(&Stub::ResumeWorld, "name: 'w'").world().stop_reason(), "");
  }
  EXPECT_TRUE(
      Refused(StatusOf(&Stub::CreateWorld, "name: 'v' pause_on_lapse: true"),
              kInvalid, "pause_on_lapse"));
}

TEST_F(Handover, LabelsFindWorlds) {
  Call(&Stub::CreateWorld, "name: 'a' labels { key: 'map' value: 'dust' }");
  Call(&Stub::CreateWorld, "name: 'b' labels { key: 'map' value: 'ice' }");
  Call(&Stub::CreateWorld, "name: 'c'");
  EXPECT_THAT(Listed("labels { key: 'map' }"), testing::ElementsAre("a", "b"));
  Call(&Stub::LabelWorld, "world: 'a' labels { key: 'map' }");
  Call(&Stub::LabelWorld, "world: 'c' labels { key: 'map' value: 'ice' }");
  EXPECT_TRUE(Refused(
      StatusOf(&Stub::LabelWorld,
               "world: 'c' labels { key: 'map' } labels { value: 'x' }"),
      kInvalid, "labels"));
  EXPECT_THAT(Listed("labels { key: 'map' value: 'ice' }"),
              testing::ElementsAre("b", "c"));
}

TEST_F(Handover, TheGamesStateGoesWithItsBatchAndWithSaves) {
  Create("game_state { key: 'score' value: '0' }");
  const std::string goal = "set_game_state { key: 'score' value: '1' }";
  EXPECT_FALSE(
      StatusOf(&Stub::ApplyCommands, BatchOf({goal, "wake_body { id: 9 }"}))
          .ok());
  EXPECT_EQ(Score(), "0");
  Call(&Stub::SaveWorld, "world: 'w' save: 's'");
  Apply({goal});
  EXPECT_EQ(Score(), "1");
  Call(&Stub::RestoreWorld, "world: 'w' save: 's'");
  EXPECT_EQ(Score(), "0");
  const std::string half = "' value: '" + std::string(600'000, 'x') + "' }";
  Apply({"set_game_state { key: 'a" + half, "set_game_state { key: 'a" + half});
  EXPECT_TRUE(Refused(StatusOf(&Stub::ApplyCommands,
                               BatchOf({"set_game_state { key: 'b" + half})),
                      absl::StatusCode::kResourceExhausted,
                      "commands[0].set_game_state.value"));
}

TEST_F(Handover, InputsExpire) {
  Create(
      kFloor + SceneBody(2, kBall, At(0, 0.51, -9) + "character {}") +
      SceneBody(
          3, kCube,
          At(9, 0.9) +
              "vehicle { wheels { position { x: 1 y: -0.7 z: 1 } } wheels { "
              "position { x: -1 y: -0.7 z: 1 } } wheels { position { x: 1 y: "
              "-0.7 z: -1 } } wheels { position { x: -1 y: -0.7 z: -1 } } }"));
  Apply({"move_characters { ids: 2 velocities: [2, 0, 0] ticks: 30 }",
         "drive_vehicles { ids: 3 throttles: 1 ticks: 30 }"});
  Step(10);
  EXPECT_EQ(GetBody(2).character_state().input().ticks(), 20);
  Step(600);
  EXPECT_NEAR(GetBody(2).position().x(), 1, 1e-4);
  EXPECT_NEAR(GetBody(3).position().z(), 1.5, 1);
  EXPECT_EQ(GetWorld().awake_body_count(), 0);
  EXPECT_TRUE(
      Refused(StatusOf(&Stub::ApplyCommands, "world: 'w' last_tick: 610"),
              absl::StatusCode::kOutOfRange, "last_tick"));
  Apply({}, "last_tick: 611");
  EXPECT_TRUE(Refused(
      StatusOf(&Stub::ApplyCommands,
               BatchOf({"drive_vehicles { ids: [3, 3] steers: [0, 2] }"})),
      kInvalid, "commands[0].drive_vehicles.steers[1]"));
}

TEST_F(Handover, QueuedBatchesCanBeTakenBack) {
  Create(kNoGravity + SceneBody(1, kBall));
  const std::string push = "apply_forces { ids: 1 forces: [60, 0, 0] }";
  const uint64_t first = Apply({push}, "tick: 5").batch_id();
  Apply({push}, "tick: 6");
  EXPECT_TRUE(Refused(
      StatusOf(&Stub::ApplyCommands, "world: 'w' cancel_batches: [1, 9]"),
      kNotFound, "cancel_batches[1]"));
  Apply({}, absl::StrCat("cancel_batches: ", first));
  EXPECT_TRUE(
      Holds(Step(6).events(0), "batch_finished { batch_id: 1 code: 1 }"));
  Apply({push, push}, "tick: 9");
  Apply({push}, "tick: 10 cancel_all_batches: true");
  Step(9);
  EXPECT_NEAR(GetBody(1).linear_velocity().x(), 2, 1e-5);
}

TEST_F(Handover, EachQueryHasItsOwnStatus) {
  Create("settings { history_seconds: 0.1 }" + kFloor);
  Step(30);
  const std::string ray = "ray_cast { origin { y: 1 } direction { y: -1 } }";
  const std::string stale = "world: 'w' queries { at_tick: 2 " + ray + " }";
  const auto response =
      Call(&Stub::QueryWorld, stale + " queries { at_tick: 29 " + ray + " }");
  const v1::ErrorInfo& error = response.results(0).error();
  EXPECT_EQ(error.reason(), "OUTSIDE_HISTORY");
  EXPECT_EQ(error.metadata().at("oldest_tick"), "24");
  EXPECT_EQ(error.metadata().at("field"), "queries[0].at_tick");
  EXPECT_EQ(response.results(1).hits_size(), 1);
  EXPECT_TRUE(Refused(StatusOf(&Stub::QueryWorld, stale),
                      absl::StatusCode::kOutOfRange, "queries[0].at_tick"));
}

TEST_F(Handover, AFailedCallHasDetails) {
  Create("");
  grpc::ClientContext context;
  v1::ApplyCommandsResponse response;
  const grpc::Status status =
      stub->ApplyCommands(&context,
                          Parse<v1::ApplyCommandsRequest>(
                              BatchOf({"update_settings { substeps: 0 }"})),
                          &response);
  v1::ErrorStatus details;
  ASSERT_TRUE(details.ParseFromString(status.error_details()));
  EXPECT_EQ(details.message(), status.error_message());
  ASSERT_EQ(details.details_size(), 2);
  EXPECT_EQ(details.details(1).type_url(),
            "type.googleapis.com/google.rpc.BadRequest");
  v1::BadRequest bad;
  ASSERT_TRUE(bad.ParseFromString(details.details(1).value()));
  EXPECT_EQ(bad.field_violations(0).field(),
            "commands[0].update_settings.substeps");
}

}  // namespace

}  // namespace physd::test
