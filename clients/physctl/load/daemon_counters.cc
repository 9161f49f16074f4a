#include "clients/physctl/load/daemon_counters.h"

#include "clients/physctl/base/clock.h"
#include "clients/physctl/base/counters.h"

namespace physd::physctl::load {

absl::Status DaemonCounters::Start() {
  const auto found = context_.client.GetDaemon({}, shard_);
  const std::lock_guard lock(mutex_);
  if (found.ok()) last_ = found->daemon();
  return found.status();
}

void DaemonCounters::Stop() {
  const std::lock_guard lock(mutex_);
  last_.reset();
}

void DaemonCounters::AddTo(Totals& totals) {
  const std::lock_guard lock(mutex_);
  if (!last_) return;
  const double asked = Now();
  const auto found = context_.client.GetDaemon({}, shard_);
  if (!found.ok() || HasRestarted(*last_, found->daemon())) {
    context_.failure.Note(
        found.ok() ? absl::UnavailableError("it restarted") : found.status(),
        asked);
    return last_.reset();
  }
  const v1::Daemon& daemon = found->daemon();
  totals.timely_ticks += daemon.timely_ticks() - last_->timely_ticks();
  totals.late_ticks += daemon.late_ticks() - last_->late_ticks();
  totals.daemon_cpu_seconds += daemon.cpu_seconds() - last_->cpu_seconds();
  last_ = daemon;
}

uint64_t DaemonCounters::resident_bytes() {
  const std::lock_guard lock(mutex_);
  return last_ ? last_->resident_bytes() : 0;
}

}  // namespace physd::physctl::load
