#include "clients/physctl/load/meter.h"

#include <ctime>

#include "absl/strings/str_cat.h"
#include "clients/physctl/interrupts.h"

namespace physd::physctl::load {

Meter::Meter(const Client& client, const std::set<std::string>& shards,
             Recorder& recorder)
    : client_(client), recorder_(recorder) {
  for (const std::string& prefix : shards) {
    daemons_[prefix.empty() ? std::nullopt
                            : std::optional<uint32_t>(std::stoul(prefix))];
  }
}

Tally Meter::Read() {
  Tally tally = recorder_.Take();
  const double now = Now();
  const double cpu = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  tally.seconds = now - std::exchange(time_, now);
  tally.own_cpu_seconds = cpu - std::exchange(own_cpu_seconds_, cpu);
  std::vector<std::optional<uint32_t>> lost;
  for (auto& [shard, last] : daemons_) {
    const auto found = client_.GetDaemon({}, shard);
    // A restart puts the counters back, and has ended the streams anyway.
    if (!found.ok() || found->daemon().cpu_seconds() < last.cpu_seconds() ||
        found->daemon().timely_ticks() < last.timely_ticks()) {
      recorder_.Complain(
          absl::StrCat("a daemon was lost: ",
                       found.ok() ? "it restarted" : found.status().message()));
      lost.push_back(shard);
      continue;
    }
    const v1::Daemon& daemon = found->daemon();
    tally.timely_ticks += daemon.timely_ticks() - last.timely_ticks();
    tally.late_ticks += daemon.late_ticks() - last.late_ticks();
    tally.daemon_cpu_seconds += daemon.cpu_seconds() - last.cpu_seconds();
    last = daemon;
  }
  for (const auto& shard : lost) daemons_.erase(shard);
  return tally;
}

uint64_t Meter::resident_bytes() const {
  uint64_t bytes = 0;
  for (const auto& [shard, daemon] : daemons_) bytes += daemon.resident_bytes();
  return bytes;
}

}  // namespace physd::physctl::load
