// Rewinding, characters, reactions, rooms, and the example that uses them.
#include <thread>

#include "tests/e2e/game.h"

namespace physd::e2e {

namespace {

using Gameplay = GameTest;

TEST_F(Gameplay, AQueryRewindsToAFractionOfATick) {
  Build("settings { gravity {} history_seconds: 1 }" +
        SceneBody(1, kBall, "linear_velocity { x: 60 }"));
  Step(100);
  Command("remove_body { id: 1 }");
  Step(5);
  const auto shoot = [&](const std::string& when) {
    return client_.QueryWorld(For<v1::QueryWorldRequest>(
        "queries { ray_cast { origin { x: 80.25 y: 5 } direction { y: -1 } }" +
        when + "}"));
  };
  EXPECT_NEAR(Must(shoot("at_tick: 80.25")).results(0).hits(0).distance(), 4.5,
              1e-3);
  EXPECT_EQ(Must(shoot("at_tick: 81")).results(0).hits_size(), 0);
  EXPECT_EQ(Must(shoot("")).results(0).hits_size(), 0);
  for (const char* when : {"at_tick: 44.9", "at_tick: 105.1"}) {
    EXPECT_TRUE(Refused(shoot(when).status(), absl::StatusCode::kOutOfRange,
                        "queries[0].at_tick"));
  }
}

TEST_F(Gameplay, ACharacterWalksEchoesItsInputAndCanBeRewound) {
  Build("settings { history_seconds: 1 }" + kFloor +
        SceneBody(2, kBall, "character {}" + At(0, 0.5)) +
        SceneBody(3, kCube + "sensor: true",
                  "type: BODY_TYPE_STATIC" + At(2, 0.5)));
  Step(10);
  FrameStream stream = Subscribe();
  Command("move_character { id: 2 velocity { x: 3 } number: 41 }");
  EXPECT_EQ(stream.Next().value().characters(0).input_number(), 0);
  EXPECT_TRUE(Holds(
      Step(60),
      "events { collision_started { body_a: 2 body_b: 3 sensor: true } }"));
  EXPECT_TRUE(Holds(stream.Next().value(),
                    "tick: 11 characters { id: 2 input_number: 41 grounded: "
                    "true ground_body: 1 }"));
  EXPECT_NEAR(BodyOf(2).position().x(), 3, 1e-3);
  const auto past = Must(client_.QueryWorld(For<v1::QueryWorldRequest>(
      "queries { at_tick: 30 closest_point { point { x: 1 y: 3 } filter { "
      "exclude_static: true } } }")));
  EXPECT_NEAR(past.results(0).hits(0).point().x(), 1, 1e-3);
  EXPECT_TRUE(Refused(client_
                          .ApplyCommands(For<v1::ApplyCommandsRequest>(
                              "commands { move_character { id: 1 } }"))
                          .status(),
                      kWrongState, "commands[0].move_character.id"));
}

TEST_F(Gameplay, AReactionReachesSubscribersInTheFrameOfTheTouch) {
  Build(kNoGravity +
        SceneBody(1,
                  kCube + "reaction { own: REACTION_EFFECT_DISABLE other: "
                          "REACTION_EFFECT_REMOVE }",
                  "type: BODY_TYPE_STATIC") +
        SceneBody(2, kBall, At(2) + "linear_velocity { x: -100 }") +
        "joints { id: 1 body_b: 2 six_axis {} }");
  FrameStream stream = Subscribe();
  Step(1);
  EXPECT_TRUE(Holds(stream.Next().value(), R"(
      removed_bodies: 2 removed_colliders: 2 removed_joints: 1 bodies { id: 1 disabled: true }
      events { collision_started {} } events { collision_ended {} }
      events { body_disabled { body: 1 cause: 1 } } events { body_removed { body: 2 cause: 1 } })"));
  Command("add_body {" + BodyFields(2, kBall) + "}");
  EXPECT_EQ(Step(5).events_size(), 0);
}

TEST_F(Gameplay, AWorldGoesWhenItsLeaseRunsOut) {
  Must(client_.CreateWorld(
      Parse<v1::CreateWorldRequest>("name: 'world' lease_seconds: 1.5")));
  FrameStream stream = Subscribe();
  for (int i = 0; i < 40; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    i < 20 ? Apply("")
           : static_cast<void>(
                 Must(client_.RenewLease(For<v1::RenewLeaseRequest>())));
  }
  EXPECT_TRUE(Rest(stream).back().deleted());
  EXPECT_TRUE(absl::IsNotFound(
      client_.RenewLease(For<v1::RenewLeaseRequest>()).status()));
}

TEST_F(Gameplay, RoomsKeepASharedMeshWhenItsFirstWorldGoes) {
  const auto create = [&](const std::string& name, const std::string& scale) {
    Must(client_.CreateWorld(Parse<v1::CreateWorldRequest>(
        "name: '" + name + "' paused: true scene {" + R"(
        bodies { type: BODY_TYPE_STATIC colliders {
          shape { triangle_mesh {
            packed_vertices: [-1,1,-1, 0,1,1, 1,1,-1] indices: [0,1,2] } })" +
        scale + "} } }")));
  };
  const auto height = [&](const std::string& name) {
    const auto request = Parse<v1::QueryWorldRequest>(
        "world: '" + name +
        "' queries { ray_cast { origin { y: 5 } direction { y: -1 } } }");
    const v1::QueryWorldResponse found = Must(client_.QueryWorld(request));
    return 5 - found.results().at(0).hits().at(0).distance();
  };
  create("first", "");
  create("same", "");
  create("taller", "scale { x: 1 y: 3 z: 1 }");
  Must(client_.DeleteWorld(Parse<v1::DeleteWorldRequest>("name: 'first'")));
  create("later", "");
  EXPECT_NEAR(height("same"), 1, 1e-5);
  EXPECT_NEAR(height("taller"), 3, 1e-5);
  EXPECT_NEAR(height("later"), 1, 1e-5);
}

TEST_F(Gameplay, TheExampleServerNeverMissesWhatItsPlayersSaw) {
  const Outcome outcome = Process({GAME_SERVER_PATH, address_, "60"}).Finish();
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output,
              testing::ContainsRegex(
                  "12000 shots: [1-9][0-9]{3} hits, [0-9]+ blocked, 0 unfair"));
  EXPECT_EQ(Must(client_.ListWorlds({})).worlds_size(), 0);
}

}  // namespace

}  // namespace physd::e2e
