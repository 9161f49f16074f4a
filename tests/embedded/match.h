// A daemon's world and its players, with a network between them that delays,
// reorders and loses. The clock is simulated, so a run is the same every time,
// on any machine.
#ifndef PHYSD_TESTS_EMBEDDED_MATCH_H_
#define PHYSD_TESTS_EMBEDDED_MATCH_H_

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <functional>
#include <latch>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "physd/predictor.h"
#include "tests/hosting/calls.h"
#include "tests/server/messages.h"

namespace physd::test {

// Collects the frames of one stream.
class FrameSink final : public server::StreamWriter {
 public:
  FrameSink(server::Host& host, const std::string& request)
      : outbox_(host.Stream(Parse<v1::WatchWorldsRequest>(request), *this)
                    .value()) {
    ready_.count_down();
  }
  ~FrameSink() override {
    outbox_->End(absl::CancelledError());
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return finished_; });
  }

  // Waits for the frame of a world's latest change, and returns all up to it.
  std::vector<v1::Frame> TakeUpTo(const v1::World& world) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      return last_.epoch() == world.epoch() &&
             last_.sequence() >= world.sequence();
    });
    return std::exchange(frames_, {});
  }

 private:
  void Write(const server::Packets& packets) override {
    const std::shared_ptr<server::Outbox> outbox = Add(packets);
    outbox->WriteDone(true);
  }
  std::shared_ptr<server::Outbox> Add(const server::Packets& packets) {
    ready_.wait();
    const std::lock_guard lock(mutex_);
    for (const auto& packet : packets) {
      if (packet->kind != server::Packet::Kind::kFrame) continue;
      EXPECT_TRUE(last_.ParseFromString(packet->bytes));
      frames_.push_back(last_);
    }
    changed_.notify_all();
    return outbox_;
  }
  void Finish(const absl::Status& /*status*/) override {
    const std::lock_guard lock(mutex_);
    finished_ = true;
    changed_.notify_all();
  }
  void Abort() override {}
  std::string peer() const override { return "player"; }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<v1::Frame> frames_;
  v1::Frame last_;
  bool finished_ = false;
  // The first frame may be written before the outbox has been returned.
  std::latch ready_{1};
  const std::shared_ptr<server::Outbox> outbox_;
};

struct Player {
  explicit Player(const std::string& options)
      : predictor(Predictor::Create(Parse<v1::CreatePredictorRequest>(options))
                      .value()) {}

  Vector3 DrawnPosition(uint64_t id) {
    const physd_poses poses = predictor.poses();
    const double* at =
        poses.positions +
        3 * (std::find(poses.ids, poses.ids + poses.count, id) - poses.ids);
    return at == poses.positions + 3 * poses.count
               ? Vector3{NAN, NAN, NAN}
               : Vector3{at[0], at[1], at[2]};
  }

  Predictor predictor;
  int number = 0;
  std::string interest;
  // The commands that it gives at a time, as fields of a batch.
  std::function<std::string(double)> input = [](double) { return ""; };
  // It may change an update, or empty it to lose it.
  std::function<void(std::string&)> tamper = [](std::string&) {};
  double picture_period = 1 / 60.0;

  std::unique_ptr<FrameSink> stream;
  double next_picture = 0;
  double last_arrival = 0;
  double last_input_arrival = 0;
  size_t received_bytes = 0;
  int restarts = 0;
  v1::PredictResponse last;
  double largest_correction = 0;
  std::vector<v1::PlayerEvent> events;
};

class MatchTest : public testing::Test {
 protected:
  static constexpr double kTick = 1 / 60.0;

  void Create(const std::string& scene) {
    Ask<v1::CreateWorldResponse, v1::CreateWorldRequest>(
        "name: 'w' paused: true scene {" + scene + "}");
  }
  void Apply(const std::string& batch) {
    Ask<v1::ApplyCommandsResponse, v1::ApplyCommandsRequest>("world: 'w' " +
                                                             batch);
  }
  v1::World World() {
    return Ask<v1::GetWorldResponse, v1::GetWorldRequest>(
               "name: 'w' include_state_hash: true")
        .world();
  }
  v1::Body Body(int id) {
    return Ask<v1::GetBodyResponse, v1::GetBodyRequest>(
               absl::StrCat("world: 'w' id: ", id))
        .body();
  }

  template <typename Response, typename Request>
  Response Ask(const std::string& request) {
    const auto response = server::Begin<Request, Response>(host, request).get();
    EXPECT_TRUE(response.ok()) << response.status();
    return response.value_or(Response());
  }

  Player& Join(int number, const std::string& options = "",
               const std::string& interest = "") {
    Player& player =
        players.emplace_back(absl::StrCat("player: ", number, " ", options));
    player.number = number;
    player.interest = interest;
    player.next_picture = now + 0.3 * kTick * number;
    Subscribe(player);
    return player;
  }

  // With `stepping` false the daemon's world stands still, and time goes on.
  void Play(
      int ticks, bool stepping = true,
      const std::function<void()>& after_picture = [] {}) {
    for (int i = 0; i < ticks; ++i) {
      const double end = now + kTick;
      for (Player& player : players) {
        for (; player.next_picture < end;
             player.next_picture += player.picture_period)
          network_.emplace(player.next_picture, [&] {
            Draw(player);
            after_picture();
          });
      }
      while (!network_.empty() && network_.begin()->first < end) {
        auto event = network_.extract(network_.begin());
        now = std::max(now, event.key());
        event.mapped()();
      }
      now = end;
      if (stepping) Step();
      Relay();
    }
  }

  // Lets everything arrive, and then the exact players must have the daemon's
  // world.
  void ExpectAllAgree() {
    Play(90, /*stepping=*/false);
    const v1::World world = World();
    for (const Player& player : players) {
      EXPECT_EQ(player.last.confirmed_tick(), world.tick());
      EXPECT_EQ(player.last.confirmed_hash(),
                player.interest.empty() ? world.state_hash() : "");
    }
  }

  server::Host host{{.threads = 1, .log = [](const std::string& /*line*/) {}}};
  std::deque<Player> players;
  std::vector<v1::Event> true_events;
  double now = 100;
  // Each way, in seconds. The jitter is added to the delay.
  double delay = 0.075;
  double jitter = 0;
  bool reorders = false;

 private:
  void Subscribe(Player& player) {
    player.stream.reset();
    player.stream = std::make_unique<FrameSink>(
        host, absl::StrCat("worlds: 'w' for_player { player: ", player.number,
                           " } ", player.interest));
  }

  void Send(double& last_arrival, std::function<void()> arrive) {
    const double arrival =
        now + delay + jitter * static_cast<double>(random_() % 1000) / 1000;
    last_arrival = reorders ? arrival : std::max(arrival, last_arrival);
    network_.emplace(last_arrival, std::move(arrive));
  }

  void Step() {
    const v1::Frame frame =
        Ask<v1::StepWorldResponse, v1::StepWorldRequest>("name: 'w'").frame();
    true_events.insert(true_events.end(), frame.events().begin(),
                       frame.events().end());
  }

  void Relay() {
    const v1::World world = World();
    for (Player& player : players) {
      for (v1::Frame& frame : player.stream->TakeUpTo(world)) {
        EXPECT_TRUE(frame.bodies().empty() && !frame.has_poses());
        player.tamper(*frame.mutable_player_update());
        if (frame.player_update().empty()) continue;
        player.received_bytes += frame.player_update().size();
        Send(player.last_arrival, [this, &player,
                                   update = frame.player_update()] {
          EXPECT_EQ(player.predictor.Receive(update, now), absl::OkStatus());
        });
      }
    }
  }

  void Draw(Player& player) {
    const std::string input = player.input(now);
    const auto batch = Parse<v1::ApplyCommandsRequest>(input);
    const std::vector<v1::Command> commands(batch.commands().begin(),
                                            batch.commands().end());
    player.last = player.predictor.Predict(commands, now).value();
    player.largest_correction =
        std::max(player.largest_correction, player.last.correction());
    player.events.insert(player.events.end(), player.last.events().begin(),
                         player.last.events().end());
    if (const uint64_t tick = player.last.input_tick()) {
      Send(player.last_input_arrival, [=, this, &player] {
        Apply(absl::StrCat(input, " player: ", player.number, " tick: ", tick,
                           " if_late: LATE_POLICY_APPLY_NOW"));
      });
    }
    if (!player.last.needs_restart()) return;
    ++player.restarts;
    Send(player.last_input_arrival, [this, &player] { Subscribe(player); });
  }

  std::multimap<double, std::function<void()>> network_;
  std::mt19937 random_{7};
};

}  // namespace physd::test

#endif  // PHYSD_TESTS_EMBEDDED_MATCH_H_
