// Each test takes the threads of some lanes away, as slow work would, and shows
// what goes on without them. So none depends on the machine's speed.
#include <condition_variable>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "tests/hosting/calls.h"

namespace physd::server {
namespace {

// Holds the only thread of a lane for as long as it lives.
class BusyLane {
 public:
  BusyLane(Host& host, Lane lane) {
    std::promise<void> taken;
    host.services().lanes[lane].RunSoon(
        [&taken, freed = freed_.get_future().share()] {
          taken.set_value();
          freed.wait();
        });
    taken.get_future().wait();
  }
  ~BusyLane() { freed_.set_value(); }

 private:
  std::promise<void> freed_;
};

// A client of an Exchange stream that reads at once.
class ExchangeClient final : public StreamWriter {
 public:
  explicit ExchangeClient(Host& host)
      : session_(host.StartExchange({}, *this, [] {}).value()) {}
  ~ExchangeClient() override {
    session_->outbox().End(absl::CancelledError());
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return finished_; });
  }

  void Send(const std::string& inputs) {
    session_->Take(std::make_shared<v1::ExchangeRequest>(
                       Parsed<v1::ExchangeRequest>(inputs)),
                   inputs.size());
  }

  std::vector<v1::Reply> AwaitReplies(size_t count) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return replies_.size() >= count; });
    return replies_;
  }

 private:
  void Write(const Packets& packets) override {
    std::unique_lock lock(mutex_);
    for (const auto& packet : packets) {
      if (packet->kind == Packet::Kind::kReply)
        replies_.emplace_back().ParseFromString(packet->bytes);
    }
    changed_.notify_all();
    lock.unlock();
    session_->outbox().WriteDone(true);
  }
  void Finish(const absl::Status& /*status*/) override {
    const std::lock_guard lock(mutex_);
    finished_ = true;
    changed_.notify_all();
  }
  void Abort() override {}
  std::string peer() const override { return "a player"; }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<v1::Reply> replies_;
  bool finished_ = false;
  const std::shared_ptr<ExchangeSession> session_;
};

std::string Repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

class Isolation : public testing::Test {
 protected:
  ~Isolation() override { host.Close(); }

  v1::World Listed(const std::string& name) {
    const v1::ListWorldsResponse list = PHYSD_ASK(ListWorlds, "").value();
    return *std::ranges::find(list.worlds(), name, &v1::World::name);
  }

  void AwaitTicks(const std::string& name, uint64_t count) {
    for (const uint64_t end = Listed(name).tick() + count;
         Listed(name).tick() < end;)
      std::this_thread::sleep_for(Seconds(0.005));
  }

  // Its mesh, of collider 7, is expected to take long to build. The rate is so
  // low that no build of the tests makes it overrun.
  void CreateLevel() {
    constexpr int kStrips = 40'000;
    std::string mesh;
    for (int i = 0; i <= kStrips; ++i)
      absl::StrAppend(&mesh, "packed_vertices: [", i, ",0,0,", i, ",0,1] ");
    for (int i = 0; i < 2 * kStrips; i += 2)
      absl::StrAppend(&mesh, "indices: [", i, ",", i + 1, ",", i + 2, ",",
                      i + 1, ",", i + 3, ",", i + 2, "] ");
    PHYSD_ASK(CreateWorld, R"(name: 'level' scene {
        settings {tick_rate_hz: 20 disable_sleeping: true}
        bodies {id: 1 type: BODY_TYPE_STATIC colliders {id: 7 shape {triangle_mesh {)",
              mesh, R"(}}}}
        bodies {id: 2 gravity_scale: 0 position {y: 9}}})")
        .value();
  }

  static constexpr char kRescale[] =
      "world: 'level' commands {update_collider {id: 7 scale {x: 2 y: 2 z: "
      "2}}}";
  Host host{{.threads = 1,
             .log = [](const std::string& /*line*/) {},
             .capacity = {.load_percent = 1000}}};
};

TEST_F(Isolation, TheDaemonIsDescribedWhileEveryLaneIsBusy) {
  PHYSD_ASK(CreateWorld, "name: 'idle' scene {settings {tick_rate_hz: 1000}}")
      .value();
  PHYSD_ASK(CreateWorld, "name: 'paused'").value();
  PHYSD_ASK(PauseWorld, "name: 'paused'").value();
  PHYSD_ASK(SaveWorld, "world: 'paused' save: 'a'").value();
  // A new world takes a step before it is idle.
  AwaitTicks("idle", 20);
  std::list<BusyLane> busy;
  for (const Lane lane : kLanes) busy.emplace_back(host, lane);
  EXPECT_EQ(PHYSD_ASK(GetDaemon, "")->daemon().world_count(), 2);
  EXPECT_TRUE(Listed("paused").paused());
  EXPECT_THAT(Listed("paused").saves(), testing::ElementsAre("a"));
  EXPECT_EQ(Listed("idle").settings().tick_rate_hz(), 1000);
  AwaitTicks("idle", 20);
}

TEST_F(Isolation, AWorldThatIsStuckIsListedAsOverrunning) {
  PHYSD_ASK(CreateWorld,
            "name: 'a' scene {settings {disable_sleeping: true} bodies {}}")
      .value();
  const BusyLane ticks(host, Lane::kRealTime);
  std::this_thread::sleep_for(Seconds(1.1));
  EXPECT_TRUE(Listed("a").overrunning());
}

// Or a burst of new worlds would all be admitted, and all run late.
TEST_F(Isolation, AWorldCountsAsLoadBeforeItsFirstTick) {
  const BusyLane ticks(host, Lane::kRealTime);
  const std::string scene = "scene {" + Repeated("bodies {}", 200) + "}";
  PHYSD_ASK(CreateWorld, "name: 'a' ", scene).value();
  const double load = PHYSD_ASK(GetDaemon, "")->daemon().load();
  EXPECT_GT(load, 0.01);
  PHYSD_ASK(CreateWorld, "name: 'b' ", scene).value();
  EXPECT_GT(PHYSD_ASK(GetDaemon, "")->daemon().load(), 1.5 * load);
}

TEST_F(Isolation, AHealthyWorldsSlowJobsDoNotWaitForWorldsThatOverrun) {
  const BusyLane overrunning(host, Lane::kOverrun);
  const std::string body =
      "{type: BODY_TYPE_STATIC name: '" + std::string(100, 'x') + "'}";
  PHYSD_ASK(CreateWorld, "name: 'big' paused: true scene {",
            Repeated("bodies " + body, 2000), "}")
      .value();
  EXPECT_TRUE(PHYSD_ASK(ApplyCommands, "world: 'big' ",
                        Repeated("commands {add_body " + body + "}", 3000))
                  .ok());
  EXPECT_TRUE(PHYSD_ASK(SaveWorld, "world: 'big' save: 'a'").ok());
  EXPECT_TRUE(PHYSD_ASK(StepWorld, "name: 'big' ticks: 1000").ok());
  EXPECT_TRUE(PHYSD_ASK(RestoreWorld, "world: 'big' start: true").ok());
  ExchangeClient client(host);
  client.Send(
      "inputs {watch {worlds: 'big'}} inputs {apply {world: 'big' commands "
      "{add_body {}}}}");
  EXPECT_EQ(client.AwaitReplies(2)[1].code(), 0);
  EXPECT_EQ(Listed("big").body_count(), 2001);
}

TEST_F(Isolation, AWorldTicksAndTakesCommandsWhileItsShapeIsBuilt) {
  CreateLevel();
  std::future<absl::StatusOr<v1::ApplyCommandsResponse>> rescaled;
  {
    const BusyLane jobs(host, Lane::kJobs);
    const BusyLane bulk(host, Lane::kBulk);
    rescaled = PHYSD_BEGIN(ApplyCommands, kRescale);
    AwaitTicks("level", 3);
    EXPECT_TRUE(
        PHYSD_ASK(ApplyCommands, "world: 'level' commands {wake_body {id: 2}}")
            .ok());
    EXPECT_EQ(rescaled.wait_for(Seconds(0)), std::future_status::timeout);
  }
  EXPECT_TRUE(rescaled.get().ok());
  EXPECT_EQ(PHYSD_ASK(GetBody, "world: 'level' id: 1")
                ->body()
                .colliders(0)
                .scale()
                .x(),
            2);
}

TEST_F(Isolation, AStreamsLaterInputsWaitForItsShape) {
  CreateLevel();
  ExchangeClient client(host);
  {
    const BusyLane jobs(host, Lane::kJobs);
    const BusyLane bulk(host, Lane::kBulk);
    client.Send(absl::StrCat(
        "inputs {apply {", kRescale,
        "}} inputs {apply {world: 'level' commands {remove_body {id: 1}}}}"));
    AwaitTicks("level", 3);
    client.Send(
        "inputs {apply {world: 'level' commands {add_body {id: 1000}}}}");
    AwaitTicks("level", 3);
    EXPECT_EQ(Listed("level").body_count(), 2);
    EXPECT_EQ(Listed("level").collider_count(), 1);
  }
  EXPECT_THAT(client.AwaitReplies(3),
              testing::Each(testing::Property(&v1::Reply::code, 0)));
  EXPECT_EQ(Listed("level").collider_count(), 0);
}

TEST_F(Isolation, AWorldTicksWhileWhatItIsRestoredToIsLoaded) {
  PHYSD_ASK(CreateWorld,
            "name: 'a' scene {settings {tick_rate_hz: 20 disable_sleeping: "
            "true} bodies {}}")
      .value();
  std::future<absl::StatusOr<v1::RestoreWorldResponse>> restored;
  {
    const BusyLane bulk(host, Lane::kBulk);
    restored = PHYSD_BEGIN(RestoreWorld, "world: 'a' scene {",
                           Repeated("bodies {type: BODY_TYPE_STATIC name: '" +
                                        std::string(100, 'x') + "'}",
                                    10'000),
                           "}");
    AwaitTicks("a", 3);
    EXPECT_EQ(restored.wait_for(Seconds(0)), std::future_status::timeout);
  }
  EXPECT_EQ(restored.get()->world().body_count(), 10'000);
}

}  // namespace
}  // namespace physd::server
