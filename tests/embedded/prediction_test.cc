#include <map>
#include <set>

#include "physd/v1/player.pb.h"
#include "tests/embedded/match.h"

namespace physd::test {
namespace {

using testing::HasSubstr;

std::string Car(int id, double x) {
  return absl::StrCat(
      "bodies { id: ", id, At(x, 0.6), R"( mass: 1300
      colliders { id: )",
      id, R"( shape { box { half_extents { x: 0.8 y: 0.25 z: 2 } } } }
      vehicle { wheels { position { x: 0.85 y: -0.3 z: 1.3 } } wheels { position { x: -0.85 y: -0.3 z: 1.3 } }
                wheels { position { x: 0.85 y: -0.3 z: -1.3 } } wheels { position { x: -0.85 y: -0.3 z: -1.3 } } } })");
}

std::string Walker(int id, double x) {
  return absl::StrCat(
      "bodies { id: ", id, At(x, 0.91), " character {} colliders { id: ", id,
      " shape { capsule { radius: 0.3 half_height: 0.6 } } } }");
}

const std::string kPlane =
    "bodies { id: 1 type: BODY_TYPE_STATIC colliders { id: 1 shape { plane {} "
    "} } }";

std::string Drive(int id, double throttle, double steer) {
  return absl::StrCat("commands { drive_vehicle { id: ", id,
                      " throttle: ", throttle, " steer: ", steer,
                      " ticks: 5 } }");
}

std::string Walk(int id, double speed) {
  return absl::StrCat("commands { move_character { id: ", id,
                      " velocity { x: ", speed, " } } }");
}

// It weaves back and forth, and its input changes in nearly every tick.
std::string Weave(int id, double time) {
  return Drive(id, std::sin(time + id) > 0 ? 1 : -1,
               std::round(64 * std::sin(3 * time)) / 64);
}

// Each event that a player is told of has a life of one or two reports. Returns
// how many ended in each way.
std::map<v1::EventOutcome, int> CheckEventsAreShownOnce(const Player& player) {
  std::map<uint64_t, v1::EventOutcome> outcomes;
  for (const v1::PlayerEvent& event : player.events) {
    const auto [last, is_new] =
        outcomes.try_emplace(event.id(), event.outcome());
    EXPECT_EQ(event.first(), is_new);
    if (is_new) continue;
    EXPECT_EQ(std::exchange(last->second, event.outcome()),
              v1::EVENT_OUTCOME_PREDICTED);
    EXPECT_NE(event.outcome(), v1::EVENT_OUTCOME_PREDICTED);
  }
  std::map<v1::EventOutcome, int> counts;
  for (const auto& [id, outcome] : outcomes) ++counts[outcome];
  return counts;
}

class Prediction : public MatchTest {};

TEST_F(Prediction, HasNoCorrectionsWhenAllInputsAreKnown) {
  Create(kPlane + Car(2, 0) + Car(3, 4) + SceneBody(4, kBall, At(1, 0.5, 5)) +
         SceneBody(5, kCube, At(0, 0.5, -5)));
  jitter = 0.03;
  Player& player = Join(1);
  player.input = [](double time) { return Weave(2, time); };
  // The game's own bot says what it will do a second ahead, and so does its
  // ball boy.
  for (int tick = 0; tick < 10'000; tick += 20) {
    Apply(absl::StrCat(Weave(3, now), " tick: ", tick + 60));
    if (tick % 200 == 0) {
      const v1::Vector3 car = Body(2).position();
      Apply(absl::StrCat("commands { teleport { id: 4", At(car.x(), 3, car.z()),
                         "} } tick: ", tick + 60));
    }
    Play(20);
  }
  EXPECT_EQ(player.last.correction_count(), 0);
  EXPECT_EQ(player.last.late_input_count(), 0);
  // It is ahead by a round trip with all its jitter, and by little more.
  const double lead =
      player.last.tick() - static_cast<double>(player.last.confirmed_tick());
  EXPECT_GT(lead, 2 * delay / kTick);
  EXPECT_LT(lead, 2 * (delay + jitter) / kTick + 5);
  ExpectAllAgree();
  EXPECT_EQ(player.restarts, 0);
  auto counts = CheckEventsAreShownOnce(player);
  EXPECT_EQ(counts[v1::EVENT_OUTCOME_WITHDRAWN], 0);
  EXPECT_GT(counts[v1::EVENT_OUTCOME_CONFIRMED], 50);
  EXPECT_EQ(counts[v1::EVENT_OUTCOME_CONFIRMED],
            std::ranges::count_if(true_events, [](const v1::Event& event) {
              return !event.has_batch_finished() && !event.has_deep_overlap();
            }));
}

TEST_F(Prediction, AKeyShowsInTheNextPictureAtAnyDelayAndScreenRate) {
  Create(kPlane + Walker(2, 0) + Walker(3, 50));
  delay = 0.4;
  for (const double period : {1 / 60.0, 1 / 240.0}) {
    const int id = static_cast<int>(players.size()) + 2;
    Player& player = Join(id);
    player.picture_period = period;
    Play(120);
    const double before = player.DrawnPosition(id).x;
    std::vector<double> after;
    player.input = [&](double /*time*/) {
      after.push_back(player.DrawnPosition(id).x);
      return Walk(id, 2);
    };
    Play(3);
    player.input = [=](double /*time*/) { return Walk(id, 0); };
    EXPECT_EQ(after.at(0), before);
    EXPECT_GT(after.at(1), before);
  }
}

TEST_F(Prediction, HoldsAnotherPlayersSteadyInputAndSmoothsAChange) {
  Create(kPlane + Car(2, 0) + Car(3, 30));
  Player& watcher = Join(1);
  Player& driver = Join(2);
  driver.input = [](double /*time*/) { return Drive(3, 1, 0); };
  Play(90);
  const uint64_t corrections = watcher.last.correction_count();
  Play(60);
  EXPECT_EQ(watcher.last.correction_count(), corrections);

  watcher.largest_correction = 0;
  Apply("commands { apply_impulse { id: 3 impulse { y: 13000 } } }");
  double height = watcher.DrawnPosition(3).y;
  double largest_move = 0;
  Play(30, true, [&] {
    largest_move = std::max(largest_move, watcher.DrawnPosition(3).y - height);
    height = watcher.DrawnPosition(3).y;
  });
  EXPECT_GT(watcher.largest_correction, 1.5);
  EXPECT_LT(largest_move, 0.4 * watcher.largest_correction);
  EXPECT_GT(height, Body(3).position().y());
  ExpectAllAgree();
}

TEST_F(Prediction, ATeleportDoesNotGlide) {
  Create(kPlane + SceneBody(2, kCube, At(0, 0.5)));
  Player& player = Join(1);
  Play(60);
  Apply("commands { teleport { id: 2" + At(3, 0.5) + "} }");
  std::set<double> places;
  Play(30, true,
       [&] { places.insert(std::round(100 * player.DrawnPosition(2).x)); });
  EXPECT_EQ(places, (std::set<double>{0, 300}));
}

TEST_F(Prediction, WithdrawsAnEventThatTheDaemonPrevents) {
  Create(kPlane + SceneBody(2, kBall, At(0, 10)));
  Player& player = Join(1);
  while (player.events.empty()) Play(1);
  EXPECT_TRUE(Holds(player.events[0],
                    "outcome: EVENT_OUTCOME_PREDICTED event { "
                    "collision_started { body_b: 2 } }"));
  Apply("commands { remove_body { id: 2 } }");
  Play(60);
  EXPECT_EQ(
      CheckEventsAreShownOnce(player),
      (std::map<v1::EventOutcome, int>{{v1::EVENT_OUTCOME_WITHDRAWN, 1}}));
}

TEST_F(Prediction, SixPlayersEachGetAFewKilobytesASecond) {
  std::string scene = kPlane;
  for (int id = 2; id < 8; ++id) scene += Car(id, 5 * id);
  Create(scene);
  for (int id = 2; id < 8; ++id)
    Join(id).input = [=](double time) { return Weave(id, time); };
  Play(60);
  players[0].received_bytes = 0;
  Play(120);
  // A paused world sends an update for each batch too, where a running one
  // sends one a tick.
  EXPECT_LT(players[0].received_bytes / 2, 6000);
  ExpectAllAgree();
}

TEST_F(Prediction, JoinsLateAndTakesUpdatesInAnyOrderAndTwice) {
  Create(kPlane + Car(2, 0) + Car(3, 4));
  jitter = 0.08;
  reorders = true;
  Join(1).input = [](double time) { return Weave(2, time); };
  Play(100);
  Apply("tick: 150 commands { add_body { " + BodyFields(9, kBall, At(0, 4)) +
        " } }");
  Apply("tick: 160 commands { remove_body { id: 3 } }");
  Player& late = Join(2);
  late.input = [](double time) { return Weave(3, time); };
  late.tamper = [&](const std::string& update) {
    EXPECT_TRUE(!late.last.started() ||
                late.predictor.Receive(update, now).ok());
  };
  Play(20);
  Apply("cancel_all_batches: true");
  Play(200);
  ExpectAllAgree();
  EXPECT_EQ(players[0].restarts + late.restarts, 0);
}

class Recovery : public MatchTest {
 protected:
  void SetUp() override {
    Create(kPlane + Car(2, 0) + SceneBody(4, kBall, At(1, 0.5, 5)));
    Join(1).input = [](double time) { return Weave(2, time); };
    Play(60);
  }

  void TamperOnce(void (*change)(std::string&)) {
    players[0].tamper = [change, done = false](std::string& update) mutable {
      if (!std::exchange(done, true)) change(update);
    };
  }

  // It then predicts without fault again.
  void ExpectRecovered(int restarts) {
    Play(120);
    EXPECT_EQ(players[0].restarts, restarts);
    const uint64_t corrections = players[0].last.correction_count();
    Play(60);
    EXPECT_EQ(players[0].last.correction_count(), corrections);
    ExpectAllAgree();
    CheckEventsAreShownOnce(players[0]);
  }
};

TEST_F(Recovery, FromAGap) {
  TamperOnce([](std::string& update) { update.clear(); });
  ExpectRecovered(1);
}

TEST_F(Recovery, FromAWrongHash) {
  TamperOnce([](std::string& bytes) {
    v1::PlayerUpdate update;
    update.ParseFromString(bytes);
    update.mutable_log()->back() ^= 1;
    bytes = update.SerializeAsString();
  });
  ExpectRecovered(1);
}

TEST_F(Recovery, FromARestore) {
  Ask<v1::SaveWorldResponse, v1::SaveWorldRequest>("world: 'w' save: 's'");
  Play(5);
  Ask<v1::RestoreWorldResponse, v1::RestoreWorldRequest>(
      "world: 'w' save: 's'");
  ExpectRecovered(0);
}

TEST_F(Recovery, FromAPauseAndFromALongerDelay) {
  Play(60, /*stepping=*/false);
  EXPECT_EQ(players[0].last.tick(), World().tick());
  delay = 0.2;
  Play(120);
  EXPECT_GT(players[0].last.late_input_count(), 0);
  ExpectRecovered(0);
}

TEST_F(Recovery, FromAnyDamagedByte) {
  std::mt19937 random(3);
  players[0].tamper = [&](std::string& bytes) {
    v1::PlayerUpdate update;
    update.ParseFromString(bytes);
    if (update.log().empty() || random() % 20 != 0) return;
    update.mutable_log()->at(random() % update.log().size()) =
        static_cast<char>(random());
    bytes = update.SerializeAsString();
  };
  Play(1000);
  players[0].tamper = [](std::string& /*update*/) {};
  Play(150);
  EXPECT_GT(players[0].restarts, 5);
  ExpectAllAgree();
}

TEST_F(Prediction, KeepsTheGamesStateFromPlayers) {
  Create(kPlane + "game_state { key: 'a' value: 'secret' }");
  const std::string set =
      "commands { set_game_state { key: 'b' value: 'secret' } }";
  Apply(set + " tick: 20");
  Join(1).tamper = [](const std::string& update) {
    EXPECT_THAT(update, testing::Not(HasSubstr("secret")));
  };
  Play(5);
  Apply(set);
  Play(30);
  ExpectAllAgree();
}

TEST_F(Prediction, RefusesWhatItCannotWorkWith) {
  Create(kPlane + Car(2, 0));
  EXPECT_TRUE(Refused(Predictor::Create(Parse<v1::CreatePredictorRequest>(
                                            "max_lead_seconds: -1"))
                          .status(),
                      kInvalid, "max_lead_seconds"));
  Player& player = Join(1);
  Play(30);
  EXPECT_TRUE(
      Refused(player.predictor.Receive("{\"tick\": 3}"), kInvalid, "update"));
  const auto bad = Parse<v1::Command>("drive_vehicle { id: 2 throttle: 7 }");
  EXPECT_TRUE(Refused(player.predictor.Predict({&bad, 1}, now).status(),
                      kInvalid, "commands[0].drive_vehicle.throttle"));
  const auto batch =
      server::Begin<v1::ApplyCommandsRequest, v1::ApplyCommandsResponse>(
          host, "world: 'w' player: 5000")
          .get();
  EXPECT_TRUE(Refused(batch.status(), kInvalid, "player"));
  const auto watch = Parse<v1::WatchWorldsRequest>(
      "worlds: 'w' for_player {} omit_poses: true");
  EXPECT_TRUE(Refused(host.Stream(watch, *player.stream).status(), kInvalid,
                      "omit_poses"));
  ExpectAllAgree();
}

class PredictionWithInterest : public MatchTest {
 protected:
  Player& JoinAs(int body) {
    return Join(
        body, absl::StrCat("body: ", body),
        absl::StrCat("interest { region { radius: 30 follow: ", body, " } }"));
  }
};

TEST_F(PredictionWithInterest,
       PredictsTheOwnCharacterAndKnowsNothingOfWhatIsFar) {
  Create(kPlane + Walker(2, 0) + Walker(3, -5) +
         SceneBody(4, kCube, At(45, 0.5, 3)) +
         SceneBody(5, kCube, At(-200, 0.5) + "name: 'hidden'"));
  jitter = 0.02;
  Player& player = JoinAs(2);
  player.tamper = [](const std::string& update) {
    EXPECT_THAT(update, testing::Not(HasSubstr("hidden")));
    v1::PlayerUpdate message;
    v1::Frame frame;
    ASSERT_TRUE(message.ParseFromString(update) &&
                frame.ParseFromString(message.frame()));
    EXPECT_TRUE(
        std::ranges::none_of(frame.events(), &v1::Event::has_batch_finished));
  };
  Play(90);
  EXPECT_TRUE(std::isnan(player.DrawnPosition(4).x));
  Apply(Walk(3, -1));
  player.input = [](double time) {
    return Walk(2, std::fmod(time, 1) < 0.8 ? 5 : 0);
  };
  Play(100);
  // The other character is shown where it was last confirmed.
  EXPECT_NEAR(player.DrawnPosition(3).x, Body(3).position().x() + 0.15, 0.1);
  Play(300);
  EXPECT_NEAR(player.DrawnPosition(4).x, 45, 0.01);
  EXPECT_TRUE(std::isnan(player.DrawnPosition(3).x));
  EXPECT_GT(Body(2).position().x(), 20);
  EXPECT_LT(player.largest_correction, 0.002);
  ExpectAllAgree();
  EXPECT_NEAR(player.DrawnPosition(2).x, Body(2).position().x(), 1e-4);
}

TEST_F(PredictionWithInterest, PredictsTheOwnCarAndWhatItHits) {
  Create(kPlane + Car(2, 0) + SceneBody(4, kCube, At(0, 0.5, 25)) +
         SceneBody(5, kBall, At(5, 3)) + "joints { id: 1 body_b: 5 frame_a {" +
         At(5, 5) + "} distance { length: 2 } }");
  Player& player = JoinAs(2);
  Play(90);
  player.input = [](double /*time*/) { return Drive(2, 1, 0); };
  Play(150);
  EXPECT_GT(player.DrawnPosition(2).z, Body(2).position().z() + 0.3);
  EXPECT_LT(player.largest_correction, 0.02);
  Play(120);
  const auto hit =
      std::ranges::find_if(player.events, [](const v1::PlayerEvent& event) {
        return Holds(event.event(),
                     "collision_started { body_a: 2 body_b: 4 }") &&
               event.event().has_collision_started();
      });
  ASSERT_NE(hit, player.events.end());
  EXPECT_EQ(hit->outcome(), v1::EVENT_OUTCOME_PREDICTED);
  ExpectAllAgree();
  CheckEventsAreShownOnce(player);
  EXPECT_EQ(player.restarts, 0);
}

TEST_F(PredictionWithInterest, LeavesABodyThatSleepsInTheAirWhereItIs) {
  Create(kPlane + Walker(2, 0) + SceneBody(4, kCube, At(2, 3)));
  Apply("commands { sleep_body { id: 4 } }");
  Player& player = JoinAs(2);
  Play(120);
  EXPECT_EQ(player.DrawnPosition(4).y, 3);
  Apply("commands { wake_body { id: 4 } }");
  Play(20);
  EXPECT_LT(player.DrawnPosition(4).y, Body(4).position().y());
}

TEST_F(PredictionWithInterest, RecoversFromAGap) {
  Create(kPlane + Walker(2, 0));
  Player& player = JoinAs(2);
  player.input = [](double /*time*/) { return Walk(2, 1); };
  player.tamper = [count = 0](std::string& update) mutable {
    if (++count == 60) update.clear();
  };
  Play(200);
  ExpectAllAgree();
  EXPECT_EQ(player.restarts, 1);
  EXPECT_NEAR(player.DrawnPosition(2).x, Body(2).position().x(), 1e-4);
}

}  // namespace

}  // namespace physd::test
