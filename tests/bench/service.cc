// Measures a daemon from outside, and prints lines of JSON. service.py runs
// it.
//
//   bench_service ADDRESS PID rooms ROOMS STREAMS ROOM_FILE
//   bench_service ADDRESS PID bare STREAMS
//   bench_service ADDRESS - trips
//   bench_service ADDRESS - snapshots FILE
#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <future>
#include <iostream>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/grpcpp.h"
#include "grpcpp/impl/client_unary_call.h"
#include "physd/client.h"
#include "physd/v1/world_service.grpc.pb.h"
#include "server/sim/scene_loader.h"
#include "server/sim/simulation.h"

namespace {

namespace v1 = physd::v1;
using Clock = std::chrono::steady_clock;

// A room is timed once its props have landed and are being stirred.
constexpr int kFirstTick = 600;
// The daemon, the bare rooms and the bare streams take turns of so many ticks,
// since a shared machine's speed drifts by more than their differences.
constexpr int kTurnTicks = 15;
constexpr int kWarmingTicks = 2;
constexpr std::chrono::microseconds kPeriod(16'667);
// Equal rooms in step with each other would train the branch predictor.
constexpr int kTicksApart = 3;

int ForkTick(int rooms) { return kFirstTick - rooms / 2 * kTicksApart; }

[[noreturn]] void Fail(const std::string& reason) {
  std::fprintf(stderr, "bench_service: %s\n", reason.c_str());
  std::abort();
}

double CpuSeconds(clockid_t clock) {
  timespec time = {};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) +
         1e-9 * static_cast<double>(time.tv_nsec);
}

template <typename Work>
double SecondsOf(Work work) {
  const Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

v1::ApplyCommandsRequest Nudge(int room) {
  v1::ApplyCommandsRequest request;
  request.set_world("room-" + std::to_string(room));
  v1::ApplyImpulse& impulse = *request.add_commands()->mutable_apply_impulse();
  impulse.set_id(100);
  impulse.mutable_impulse()->set_y(0.001);
  return request;
}

v1::World StepFirst(const physd::Client& client, int ticks) {
  v1::StepWorldRequest step;
  step.set_name("first");
  step.set_ticks(ticks);
  return client.StepWorld(step).value().world();
}

void CreatePaused(const physd::Client& client, const v1::Scene& scene,
                  int ticks) {
  v1::CreateWorldRequest create;
  create.set_name("first");
  create.set_paused(true);
  *create.mutable_scene() = scene;
  client.CreateWorld(create).value();
  StepFirst(client, ticks);
}

// They share the rooms out. Each has its own connection, watches its rooms and
// sends each a command a tick.
class Players {
 public:
  // For one room's tick.
  struct Cost {
    double cpu_seconds = 0;
    double bytes = 0;
    // Of the frames that were due.
    double share = 0;
  };

  Players(const std::string& address, pid_t server, int rooms, int count)
      : rooms_(rooms) {
    clock_getcpuclockid(server, &server_clock_);
    for (int i = 0; i < count; ++i) {
      threads_.emplace_back([=, this](const std::stop_token& stop) {
        Play(address, i * rooms / count, rooms / count, stop);
      });
    }
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }

  Cost TimeTurn() {
    std::this_thread::sleep_for(kWarmingTicks * kPeriod);
    frames_ = bytes_ = 0;
    const double start = CpuSeconds(server_clock_);
    std::this_thread::sleep_for(kTurnTicks * kPeriod);
    const auto count = static_cast<double>(frames_);
    return {(CpuSeconds(server_clock_) - start) / count,
            static_cast<double>(bytes_) / count, count / (rooms_ * kTurnTicks)};
  }

 private:
  void Play(const std::string& address, int first, int count,
            const std::stop_token& stop) {
    physd::ExchangeStream stream =
        physd::Client({.server = address}).Exchange();
    v1::ExchangeRequest watch;
    v1::ExchangeRequest commands;
    for (int room = first; room < first + count; ++room) {
      watch.add_inputs()->mutable_watch()->add_worlds(Nudge(room).world());
      *commands.add_inputs()->mutable_apply() = Nudge(room);
    }
    stream.Send(watch);
    for (int taken = 0; !stop.stop_requested();) {
      const std::optional<v1::Output> output = stream.Next();
      if (!output) Fail(stream.status().ToString());
      bytes_ += static_cast<int64_t>(output->ByteSizeLong());
      if (!output->has_frame() || output->frame().paused()) continue;
      ++frames_;
      if (++taken % count == 0) stream.Send(commands);
    }
  }

  const int rooms_;
  clockid_t server_clock_ = 0;
  std::atomic<int64_t> frames_ = 0;
  std::atomic<int64_t> bytes_ = 0;
  std::vector<std::jthread> threads_;
};

// The same rooms with no daemon. They step in turns, in real time and on as
// many threads, since a step takes longer with cold caches or a busy neighbour.
class BareRooms {
 public:
  BareRooms(const v1::Scene& scene, int count) {
    v1::CreateWorldResponse loaded;
    physd::World first =
        physd::server::LoadScene(scene, loaded).value()->world();
    const uint64_t fork_tick = ForkTick(count);
    for (; std::ssize(rooms_) < count; first.Step()) {
      if (first.tick() >= fork_tick && first.tick() % kTicksApart == 0)
        rooms_.push_back(first);
    }
  }

  // Returns the CPU seconds for one room's tick.
  double StepUntil(uint64_t first_rooms_tick, int threads) {
    while (rooms_[0].tick() + kWarmingTicks + kTurnTicks < first_rooms_tick)
      StepShare(0, 1);
    const Clock::time_point start = Clock::now();
    std::vector<std::future<double>> shares(threads);
    for (int i = 0; i < threads; ++i) {
      shares[i] = std::async(std::launch::async, &BareRooms::TimeShare, this, i,
                             threads, start);
    }
    double seconds = 0;
    for (std::future<double>& share : shares) seconds += share.get();
    return seconds / static_cast<double>(rooms_.size() * kTurnTicks);
  }

 private:
  // The first ticks of a new thread fill its scratch space.
  double TimeShare(int first, int stride, Clock::time_point next) {
    double start = 0;
    for (int tick = -kWarmingTicks; tick < kTurnTicks; ++tick) {
      if (tick == 0) start = CpuSeconds(CLOCK_THREAD_CPUTIME_ID);
      StepShare(first, stride);
      std::this_thread::sleep_until(next += kPeriod);
    }
    return CpuSeconds(CLOCK_THREAD_CPUTIME_ID) - start;
  }

  void StepShare(size_t first, size_t stride) {
    for (size_t i = first; i < rooms_.size(); i += stride) {
      physd::World& room = rooms_[i];
      room.ApplyImpulse(physd::BodyId{100}, {0, 0.001, 0}).IgnoreError();
      room.Prefetch();
      room.Step();
    }
  }

  std::vector<physd::World> rooms_;
};

void CreateRooms(const physd::Client& client, const v1::Scene& scene,
                 int count) {
  CreatePaused(client, scene, ForkTick(count));
  for (int room = 0; room < count; ++room) {
    v1::ForkWorldRequest fork;
    fork.set_world("first");
    fork.set_name(Nudge(room).world());
    fork.set_paused(true);
    client.ForkWorld(fork).value();
    StepFirst(client, kTicksApart);
  }
}

// Returns the first room's tick.
template <typename Request, typename Response>
uint64_t CallEach(
    const physd::Client& client, int count,
    absl::StatusOr<Response> (physd::Client::*call)(const Request&) const) {
  uint64_t tick = 0;
  for (int room = count; room-- > 0;) {
    Request request;
    request.set_name(Nudge(room).world());
    tick = (client.*call)(request).value().world().tick();
  }
  return tick;
}

// Each line of input starts a turn, which ends with a line of output.
bool AwaitTurn() {
  std::fflush(stdout);
  std::string line;
  return static_cast<bool>(std::getline(std::cin, line));
}

void MeasureRooms(const std::string& address, pid_t server, int count,
                  int streams, const char* file) {
  const physd::Client client({.server = address});
  const v1::Scene scene = client.ImportSceneFile(file).value().scene;
  CreateRooms(client, scene, count);
  BareRooms rooms(scene, count);
  const int threads = client.GetDaemon({}).value().daemon().threads();
  Players players(address, server, count, streams);
  while (AwaitTurn()) {
    CallEach(client, count, &physd::Client::ResumeWorld);
    const Players::Cost cost = players.TimeTurn();
    const double step = rooms.StepUntil(
        CallEach(client, count, &physd::Client::PauseWorld), threads);
    std::printf(R"({"cpu": %g, "bytes": %g, "share": %g, "step": %g})"
                "\n",
                cost.cpu_seconds, cost.bytes, cost.share, step);
  }
  // The players are waiting for frames.
  CallEach(client, count, &physd::Client::ResumeWorld);
}

// The server is bench_bare_streams, which is stopped between its turns.
void MeasureBareStreams(const std::string& address, pid_t server, int streams) {
  Players players(address, server, streams, streams);
  for (kill(server, SIGSTOP); AwaitTurn(); kill(server, SIGSTOP)) {
    kill(server, SIGCONT);
    std::printf("{\"bare\": %g}\n", players.TimeTurn().cpu_seconds);
  }
  kill(server, SIGCONT);
}

void MeasureTrips(const std::string& address) {
  v1::Scene scene;
  scene.mutable_settings()->set_disable_sleeping(true);
  scene.add_bodies()->set_type(v1::BODY_TYPE_STATIC);
  scene.mutable_bodies(0)->add_colliders()->mutable_shape()->mutable_plane();
  for (int i = 0; i < 10; ++i) {
    v1::Body& ball = *scene.add_bodies();
    ball.mutable_position()->set_x(2 * i);
    ball.mutable_position()->set_y(0.5);
    ball.add_colliders()->mutable_shape()->mutable_sphere()->set_radius(0.5);
  }
  CreatePaused(physd::Client({.server = address}), scene, 60);

  const auto channel =
      grpc::CreateChannel(address, grpc::InsecureChannelCredentials());
  const auto stub = v1::WorldService::NewStub(channel);
  const grpc::internal::RpcMethod health("/grpc.health.v1.Health/Check",
                                         grpc::internal::RpcMethod::NORMAL_RPC,
                                         channel);
  v1::StepWorldRequest step;
  step.set_name("first");
  std::array<std::vector<double>, 2> seconds;
  for (int i = 0; i < 10'000; ++i) {
    seconds[i % 2].push_back(SecondsOf([&] {
      grpc::ClientContext context;
      // Any empty message will do for the health check's.
      v1::DeleteWorldResponse empty;
      v1::StepWorldResponse stepped;
      const grpc::Status status =
          i % 2 == 0 ? grpc::internal::BlockingUnaryCall(
                           channel.get(), health, &context,
                           v1::DeleteWorldResponse(), &empty)
                     : stub->StepWorld(&context, step, &stepped);
      if (!status.ok()) Fail(status.error_message());
    }));
  }
  std::printf(R"({"health": %g, "step": %g})", Median(seconds[0]),
              Median(seconds[1]));
}

void MeasureSnapshots(const std::string& address, const char* file) {
  const physd::Client client({.server = address});
  CreatePaused(client, client.ImportSceneFile(file).value().scene, 60);
  v1::SaveWorldRequest save;
  v1::SnapshotWorldRequest download;
  v1::RestoreWorldRequest restore;
  save.set_world("first");
  save.set_save("a");
  download.set_world("first");
  restore.set_world("first");
  std::array<std::vector<double>, 3> seconds;
  for (int i = 0; i < 15; ++i) {
    const auto stepped = [&] {
      return StepFirst(client, 1).profile().step_seconds();
    };
    seconds[1].push_back(SecondsOf([&] { client.SaveWorld(save).value(); }));
    stepped();
    const double before = stepped();
    seconds[0].push_back(stepped() - before);
    restore.set_save("a");
    seconds[1].back() +=
        SecondsOf([&] { client.RestoreWorld(restore).value(); });
    seconds[2].push_back(SecondsOf([&] {
      restore.set_snapshot(client.SnapshotWorld(download).value());
      client.RestoreWorld(restore).value();
    }));
  }
  std::printf(R"({"step": %g, "save": %g, "file": %g, "bytes": %zu})",
              Median(seconds[0]), Median(seconds[1]), Median(seconds[2]),
              restore.snapshot().size());
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 3 ? argv[3] : "";
  if (mode == "rooms") {
    MeasureRooms(argv[1], std::stoi(argv[2]), std::stoi(argv[4]),
                 std::stoi(argv[5]), argv[6]);
  } else if (mode == "bare") {
    MeasureBareStreams(argv[1], std::stoi(argv[2]), std::stoi(argv[4]));
  } else if (mode == "trips") {
    MeasureTrips(argv[1]);
  } else if (mode == "snapshots") {
    MeasureSnapshots(argv[1], argv[4]);
  } else {
    std::fputs("tests/bench/service.py runs this.\n", stderr);
    return 2;
  }
}
