// A small authoritative game server, which docs/game-servers.md walks through.
//
//   game_server [HOST:PORT|unix:PATH [TICKS]]
#include <algorithm>
#include <chrono>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "clients/examples/match.h"
#include "physd/session.h"

namespace {

namespace v1 = physd::v1;
using Clock = std::chrono::steady_clock;

// Each batch renews it, so the world goes if this program dies.
constexpr std::chrono::seconds kLease(10);

v1::WatchWorldsRequest CompactPosesOnly() {
  v1::WatchWorldsRequest options;
  options.mutable_precision();
  options.set_omit_states(true);
  return options;
}

// Answers each frame with the next tick's commands, and the shots to check.
class GameServer {
 public:
  GameServer(const physd::Client& client, const physd::WorldHandle& world)
      : world_(world),
        // By then the lease has run out.
        session_(client, {.reconnect_for = kLease}),
        view_(session_.Watch(world, CompactPosesOnly())) {}

  absl::Status Play(size_t ticks) {
    absl::Status status = AwaitTick(0);
    while (status.ok() && latencies_.size() < ticks) status = PlayTick();
    return status;
  }

  void PrintReport() {
    const arena::Score& score = match_.score();
    std::ranges::sort(latencies_);
    const auto percentile = [&](size_t share) {
      return latencies_[(latencies_.size() - 1) * share / 100];
    };
    absl::PrintF(
        "%d shots: %d hits, %d blocked, %d unfair misses, %d too old\n",
        score.shots, score.hits, score.blocked, score.unfair_misses,
        score.too_old);
    absl::PrintF(
        "%d batches, %d late; command to frame: p50 %.1f ms, p99 %.1f ms\n",
        latencies_.size(), late_, percentile(50), percentile(99));
  }

 private:
  absl::Status PlayTick() {
    const uint64_t meant_for = view_.mirror().tick() + 1;
    std::optional<physd::Future<v1::ApplyCommandsResponse>> batch;
    std::optional<physd::Future<v1::QueryWorldResponse>> shots;
    session_.Together([&] {
      batch = session_.Apply(world_, match_.NextCommands());
      shots = session_.Query(world_, match_.NextShots());
    });
    const Clock::time_point sent_at = Clock::now();

    const absl::StatusOr<v1::ApplyCommandsResponse> applied = batch->Get();
    absl::Status status =
        applied.ok() ? AwaitTick(applied->tick()) : applied.status();
    latencies_.push_back(
        std::chrono::duration<double, std::milli>(Clock::now() - sent_at)
            .count());
    late_ += applied.ok() && applied->tick() > meant_for;
    status.Update(match_.Judge(shots->Get()));
    return status;
  }

  // Takes at least one frame, and goes on until one shows the tick.
  absl::Status AwaitTick(uint64_t tick) {
    do {
      const std::optional<v1::Frame> frame = view_.Next();
      if (!frame) return view_.status();
      if (frame->deleted()) return absl::NotFoundError("the world was deleted");
      match_.Observe(view_.mirror());
    } while (view_.mirror().tick() < tick);
    return absl::OkStatus();
  }

  const physd::WorldHandle world_;
  physd::Session session_;
  physd::Subscription view_;
  arena::Match match_;
  std::vector<double> latencies_;
  int late_ = 0;
};

absl::Status Run(const physd::Client& client, size_t ticks) {
  const auto world = physd::WorldHandle::Create(
      client, absl::StrFormat("arena-%08x", std::random_device()()),
      arena::BuildScene(),
      {.owner = "game_server", .lease_seconds = kLease.count()});
  if (!world.ok()) return world.status();

  GameServer server(client, *world);
  absl::Status status = server.Play(ticks);
  if (status.ok()) server.PrintReport();
  status.Update(world->Delete());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  physd::ClientOptions options;
  size_t ticks = 600;
  if (argc > 1) options.server = argv[1];
  if (argc > 3 || options.server.starts_with("-") ||
      (argc > 2 && (!absl::SimpleAtoi(argv[2], &ticks) || ticks == 0))) {
    absl::FPrintF(stderr, "Usage: game_server [HOST:PORT|unix:PATH [TICKS]]\n");
    return 2;
  }
  const absl::Status status = Run(physd::Client(options), ticks);
  if (!status.ok())
    absl::FPrintF(stderr, "game_server: %s\n", status.message());
  return status.ok() ? 0 : 1;
}
