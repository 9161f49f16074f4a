// A small authoritative game server, which docs/game-servers.md walks through.
//
//   game_server [HOST:PORT|unix:PATH [TICKS]]
#include <algorithm>
#include <chrono>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "clients/examples/match.h"
#include "physd/client.h"

namespace {

namespace v1 = physd::v1;
using Clock = std::chrono::steady_clock;

// Answers each frame with the next tick's commands, and the shots to check.
class GameServer {
 public:
  GameServer(const physd::Client& client, const std::string& world)
      : stream_(client.Exchange(world)), match_(world) {
    v1::ExchangeRequest request;
    v1::WatchWorldsRequest& watch = *request.add_inputs()->mutable_watch();
    watch.add_worlds(world);
    watch.mutable_precision();
    stream_.Send(request);
  }

  absl::Status Play(size_t ticks) {
    // The last shots may be answered after the last frame.
    while (latencies_.size() < ticks || !targets_.empty()) {
      const std::optional<v1::Output> output = stream_.Next();
      if (!output)
        return stream_.status().ok()
                   ? absl::UnavailableError("the stream ended")
                   : stream_.status();
      const v1::Reply& reply = output->reply();
      if (reply.code() != 0)
        return {static_cast<absl::StatusCode>(reply.code()), reply.message()};
      if (reply.has_applied()) Take(reply.tag(), reply.applied());
      if (reply.has_answered())
        match_.Judge(targets_.extract(reply.tag()).mapped(), reply.answered());
      if (output->has_frame()) Take(output->frame(), ticks);
    }
    return absl::OkStatus();
  }

  void PrintReport() {
    const arena::Score& score = match_.score();
    std::ranges::sort(latencies_);
    const auto percentile = [&](size_t share) {
      return latencies_[(latencies_.size() - 1) * share / 100];
    };
    absl::PrintF("%d shots: %d hits, %d blocked, %d unfair misses\n",
                 score.shots, score.hits, score.blocked, score.unfair_misses);
    absl::PrintF(
        "%d batches, %d late; command to frame: p50 %.1f ms, p99 %.1f ms\n",
        latencies_.size(), late_, percentile(50), percentile(99));
  }

 private:
  void Take(uint64_t tag, const v1::ApplyCommandsResponse& applied) {
    late_ += applied.tick() > tag ? 1 : 0;
    applied_ = true;
    shown_at_ = applied.tick();
  }

  void Take(const v1::Frame& frame, size_t ticks) {
    if (latencies_.size() == ticks) return;
    match_.Observe(frame);
    if (sent_at_) {
      if (!applied_ || frame.tick() < shown_at_) return;
      latencies_.push_back(
          std::chrono::duration<double, std::milli>(Clock::now() - *sent_at_)
              .count());
    }
    if (latencies_.size() < ticks) Send();
  }

  // The tag is the tick that the commands are meant for.
  void Send() {
    const uint64_t tag = match_.tick() + 1;
    v1::ExchangeRequest request;
    v1::Input& commands = *request.add_inputs();
    v1::Input& shots = *request.add_inputs();
    commands.set_tag(tag);
    shots.set_tag(tag);
    match_.WriteCommands(*commands.mutable_apply());
    targets_[tag] = match_.WriteShots(*shots.mutable_query());
    applied_ = false;
    sent_at_ = Clock::now();
    stream_.Send(request);
  }

  physd::ExchangeStream stream_;
  arena::Match match_;
  // By tag.
  std::map<uint64_t, std::vector<int>> targets_;
  // Of the batch that is under way.
  std::optional<Clock::time_point> sent_at_;
  bool applied_ = false;
  uint64_t shown_at_ = 0;
  std::vector<double> latencies_;
  int late_ = 0;
};

absl::Status Run(const physd::Client& client, size_t ticks) {
  v1::CreateWorldRequest create;
  create.set_name(absl::StrFormat("arena-%08x", std::random_device()()));
  *create.mutable_scene() = arena::BuildScene();
  // Each batch renews it, so the world goes if this program dies.
  create.set_lease_seconds(10);
  const auto created = client.CreateWorld(create);
  if (!created.ok()) return created.status();
  // In a fleet, the name has gained its shard.
  const std::string& world = created->world().name();

  GameServer server(client, world);
  absl::Status status = server.Play(ticks);
  if (status.ok()) server.PrintReport();
  v1::DeleteWorldRequest remove;
  remove.set_name(world);
  status.Update(client.DeleteWorld(remove).status());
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
