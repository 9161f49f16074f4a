// Many threads call one host at once, as gRPC's do.
#include "server/service/host.h"

#include <future>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/hosting/calls.h"
#include "tests/hosting/folder.h"

namespace physd::server {

namespace {

// Takes each write when it is told to, as a slow socket does.
class Reader : public StreamWriter {
 public:
  void Write(const Packets& /*packets*/) override { writing_ = true; }
  void Finish(const absl::Status& /*status*/) override { finished_ = true; }
  void Abort() override {}
  std::string peer() const override { return ""; }

  void Read(Outbox& outbox) {
    if (writing_.exchange(false)) outbox.WriteDone(true);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  void Close(Outbox& outbox) {
    outbox.End(absl::CancelledError());
    while (!finished_) Read(outbox);
  }

 private:
  std::atomic<bool> writing_ = false;
  std::atomic<bool> finished_ = false;
};

void WatchBriefly(Host& host, const std::string& world) {
  Reader reader;
  const auto outbox = host.Stream(
      Parsed<v1::WatchWorldsRequest>("worlds: ['steady', " + world + "]"),
      reader);
  if (!outbox.ok()) return;
  for (int i = 0; i < 10; ++i) reader.Read(**outbox);
  reader.Close(**outbox);
}

constexpr char kScene[] = R"(scene {
  settings {tick_rate_hz: 500 disable_sleeping: true}
  bodies {type: BODY_TYPE_STATIC colliders {shape {plane {}}}}
  bodies {id: 1 position {y: 1} colliders {shape {sphere {radius: 0.5}}}}})";

absl::Status CallAtRandom(Host& host, std::mt19937& random) {
  const std::string world = absl::StrCat("'w", random() % 3, "'");
  switch (random() % 12) {
    case 0:
    case 1:
      return PHYSD_ASK(CreateWorld, "name: ", world, " durable: ", random() % 2,
                       " ", kScene)
          .status();
    case 2:
      return PHYSD_ASK(DeleteWorld, "name: ", world).status();
    case 3:
      return PHYSD_ASK(PauseWorld, "name: ", world).status();
    case 4:
      return PHYSD_ASK(ResumeWorld, "name: ", world).status();
    case 5:
      return PHYSD_ASK(StepWorld, "name: ", world, " ticks: 50").status();
    case 6:
      return PHYSD_ASK(SaveWorld, "world: ", world, " save: 'a'").status();
    case 7:
      return PHYSD_ASK(RestoreWorld, "world: ", world,
                       random() % 2 == 0 ? " save: 'a'" : " start: true")
          .status();
    case 8:
      return PHYSD_ASK(
                 ForkWorld,
                 "world: 'steady' lease_seconds: 0.1 durable: true name: ",
                 world)
          .status();
    case 9:
      return PHYSD_ASK(QueryWorld, "world: ", world,
                       " queries {closest_point {}}")
          .status();
    case 10:
      return PHYSD_ASK(ListWorlds, "").status();
    default:
      WatchBriefly(host, world);
      return absl::OkStatus();
  }
}

void Call200Times(Host& host, int seed) {
  std::mt19937 random(seed);
  for (int i = 0; i < 200; ++i) {
    using enum absl::StatusCode;
    EXPECT_THAT(
        CallAtRandom(host, random).code(),
        testing::AnyOf(kOk, kNotFound, kAlreadyExists, kFailedPrecondition));
    EXPECT_TRUE(
        PHYSD_ASK(
            ApplyCommands,
            "world: 'steady' commands {add_body {type: BODY_TYPE_STATIC}}")
            .ok());
  }
}

// The host goes with no last checkpoint, so the next must replay.
TEST(Host, KeepsEveryAcknowledgedBatchOfManyThreads) {
  const Folder folder;
  storage::Store store(storage::Database::Open(folder.path).value());
  const HostOptions options = {.threads = 2,
                               .log = [](const std::string& /*line*/) {},
                               .capacity = {.load_percent = 1000},
                               .store = &store};
  std::string hash;
  {
    Host host(options);
    ASSERT_TRUE(
        PHYSD_ASK(CreateWorld, "name: 'steady' durable: true ", kScene).ok());
    std::vector<std::jthread> callers;
    for (int seed = 0; seed < 4; ++seed)
      callers.emplace_back([&host, seed] { Call200Times(host, seed); });
    callers.clear();
    ASSERT_TRUE(PHYSD_ASK(PauseWorld, "name: 'steady'").ok());
    hash = PHYSD_ASK(GetWorld, "name: 'steady' include_state_hash: true")
               ->world()
               .state_hash();
  }
  Host host(options);
  ASSERT_TRUE(host.Recover().ok());
  const v1::World world =
      PHYSD_ASK(GetWorld, "name: 'steady' include_state_hash: true")
          .value()
          .world();
  EXPECT_EQ(world.body_count(), 2 + 4 * 200);
  EXPECT_EQ(world.state_hash(), hash);
  EXPECT_EQ(host.services().admission[Admission::kDamagedWorlds], 0);
  host.Close();
}

bool CallerSteps(Host& host, const std::string& world, int ticks) {
  v1::StepWorldRequest request;
  request.set_name(world);
  request.set_ticks(ticks);
  v1::StepWorldResponse response;
  const auto finisher = std::make_shared<std::promise<std::thread::id>>();
  std::future<std::thread::id> future = finisher->get_future();
  host.Serve(request, response,
             {[] { return false; },
              [finisher](const absl::Status& status) {
                EXPECT_EQ(status, absl::OkStatus());
                finisher->set_value(std::this_thread::get_id());
              }});
  return future.get() == std::this_thread::get_id();
}

// A world may still be in the turn that answered, so each case has many tries.
TEST(Host, OnlyBriefStepsAreTakenByTheThreadThatAsks) {
  Host host({.threads = 2});
  int worlds = 0;
  const auto ever = [&](const std::string& scene, int ticks, bool watched) {
    bool stepped = false;
    for (int i = 0; i < 20; ++i) {
      const std::string name = absl::StrCat("w", ++worlds);
      PHYSD_ASK(CreateWorld, "name: '", name, "' paused: true scene {", scene,
                "}")
          .value();
      Reader reader;
      v1::WatchWorldsRequest watch;
      watch.add_worlds(name);
      const auto outbox = watched ? *host.Stream(watch, reader) : nullptr;
      PHYSD_ASK(GetWorld, "name: '", name, "'").value();
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      stepped |= CallerSteps(host, name, ticks);
      if (watched) reader.Close(*outbox);
    }
    return stepped;
  };
  const std::string ball = "bodies {colliders {shape {sphere {radius: 1}}}}";
  const std::string script = "script {tick: 2 commands {add_body {}}}";
  std::string crowd = ball;
  for (int i = 0; i < 300; ++i) crowd += "bodies {type: BODY_TYPE_STATIC}";
  EXPECT_TRUE(ever(ball + script, 1, false));
  EXPECT_FALSE(ever(ball + script, 2, false));
  EXPECT_FALSE(ever(ball, 200, false));
  EXPECT_FALSE(ever(ball, 1, true));
  EXPECT_FALSE(ever(crowd, 1, false));
  host.Close();
}

}  // namespace

}  // namespace physd::server
