// The commands for a daemon as a whole.
#include <atomic>
#include <iostream>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/commands/commands.h"
#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/terminal/format.h"
#include "clients/physctl/terminal/progress_bar.h"

namespace physd::physctl {
namespace {

using ShardNumber = std::optional<uint32_t>;

constexpr double kDrainPollSeconds = 0.2;

absl::StatusOr<ShardNumber> ShardGiven(const Invocation& call) {
  if (call.words().empty()) return ShardNumber();
  if (uint32_t shard = 0; absl::SimpleAtoi(call.words()[0], &shard))
    return ShardNumber(shard);
  return Misuse("SHARD must be a whole number, from 0");
}

// A daemon ignores the shard that a call asks for, so it is checked first.
absl::StatusOr<ShardNumber> ShardToDrain(const Invocation& call) {
  absl::StatusOr<ShardNumber> given = ShardGiven(call);
  if (!given.ok()) return given;
  if (*given) {
    const auto found = call.client.GetDaemon({}, *given);
    if (!found.ok()) return found.status();
    if (found->daemon().has_shard() && found->daemon().shard() == **given)
      return given;
    return absl::FailedPreconditionError(absl::StrCat(
        "the daemon at ", call.options.server, " is not shard ", **given));
  }
  const auto shards = call.client.ListShards();
  if (!shards.ok()) return shards.status();
  if (shards->size() == 1) return shards->front().number;
  return absl::InvalidArgumentError(absl::StrCat(
      "this is a fleet, so name a shard from 0 to ", shards->size() - 1));
}

void PrintDrain(const Invocation& call, const v1::Daemon& daemon,
                const std::string& news) {
  call.Print(daemon, NameOf(daemon) + " " + news);
  std::cout.flush();
}

absl::Status AwaitEmpty(const Invocation& call, ShardNumber shard,
                        v1::Daemon& daemon) {
  const double end = Now() + call.arguments.Seconds("timeout").value_or(1e9);
  const double at_first = daemon.world_count();
  std::atomic<double> share = 0;
  const ProgressBar bar("draining", [&] { return share.load(); });
  while (daemon.world_count() > 0) {
    if (Now() >= end) {
      return absl::DeadlineExceededError(
          absl::StrCat(NameOf(daemon), " is still draining, with ",
                       Counted(daemon.world_count(), "world", "worlds")));
    }
    SleepUntil(Now() + kDrainPollSeconds);
    const auto found = call.client.GetDaemon({}, shard);
    if (!found.ok()) return found.status();
    daemon = found->daemon();
    if (!daemon.draining())
      return absl::AbortedError(
          "the drain was undone, or the daemon restarted");
    share = 1 - daemon.world_count() / at_first;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Health(const Invocation& call) {
  const absl::StatusOr<ShardNumber> shard = ShardGiven(call);
  if (!shard.ok()) return shard.status();
  absl::Status status = call.client.CheckHealth(*shard);
  if (status.ok())
    PrintLine(call.json() ? R"({"status":"SERVING"})" : "serving");
  return status;
}

absl::Status Drain(const Invocation& call) {
  const absl::StatusOr<ShardNumber> shard = ShardToDrain(call);
  if (!shard.ok()) return shard.status();
  v1::DrainDaemonRequest request;
  request.set_undo(call.arguments.Has("undo"));
  const auto response = call.client.DrainDaemon(request, *shard);
  if (!response.ok()) return response.status();
  v1::Daemon daemon = response->daemon();
  if (request.undo()) {
    PrintDrain(call, daemon, "takes new worlds again");
    return absl::OkStatus();
  }
  if (daemon.world_count() > 0) {
    PrintDrain(call, daemon,
               "refuses new worlds; waiting for " +
                   Counted(daemon.world_count(), "world", "worlds") +
                   " to end");
  }
  absl::Status status = AwaitEmpty(call, *shard, daemon);
  if (status.ok()) PrintDrain(call, daemon, "is drained");
  return status;
}

}  // namespace physd::physctl
