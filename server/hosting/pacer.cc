#include "server/hosting/pacer.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <variant>

#include "server/scheduling/cost_meter.h"
#include "server/scheduling/metrics.h"
#include "server/scheduling/work_class.h"
#include "server/sim/simulation.h"

namespace physd::server {
namespace {

constexpr std::chrono::milliseconds kDiskPollPeriod(2);
// An idle world with commands queued looks at its clock at least this often.
constexpr double kLongestNapSeconds = 2;
// An idle durable world stores its tick at each multiple of this on the clock,
// so that all such worlds share a commit.
constexpr std::chrono::milliseconds kIdleStoringPeriod(500);
// The mean is over about so many ticks, so one slow call is not an overrun.
constexpr int kTicksInMean = 16;
constexpr Seconds kDroppingMemory(1);

}  // namespace

uint64_t Pacer::UnwantedTicks() const {
  const uint64_t idle = world_.simulation().IdleTicks();
  return idle > 0 && publisher_.wants_idle_ticks() ? 0 : idle;
}

uint64_t Pacer::SkippableTicks() const {
  if (!clock_) return 0;
  return std::min(UnwantedTicks(), journal_.TicksAllowed(clock_->rate_hz()));
}

Time Pacer::NextIdleTurn(uint64_t idle_ticks) const {
  Time turn = kNever;
  if (idle_ticks != Simulation::kForEver) {
    turn = clock_->DueTime(std::min(
        idle_ticks,
        static_cast<uint64_t>(kLongestNapSeconds * clock_->rate_hz())));
  }
  if (!journal_.active()) return turn;
  const Time due = clock_->DueTime();
  return std::min(turn, due - due.time_since_epoch() % kIdleStoringPeriod +
                            kIdleStoringPeriod);
}

NextStep Pacer::next_step() const {
  if (!clock_) return {};
  const uint64_t idle = UnwantedTicks();
  const Time release = idle == 0 ? clock_->DueTime() : NextIdleTurn(idle);
  if (release == kNever) return {};
  const Time deadline = release + (clock_->DueTime(1) - clock_->DueTime());
  const Seconds length = world_.expected_tick_time();
  return {std::max(release, held_until_), deadline,
          LaneForTick(length, world_.forecast().peak(), clock_->rate_hz(),
                      services_.admission.real_time_load()),
          length};
}

void Pacer::WaitForDisk() {
  journal_.CatchUp(clock_->rate_hz());
  held_until_ = Clock::now() + kDiskPollPeriod;
}

void Pacer::SkipIdleTicks() {
  if (!clock_ || ticking()) return;
  const uint64_t due =
      std::min(UnwantedTicks(), clock_->DueCount(Clock::now()));
  const uint64_t ticks = std::min(due, SkippableTicks());
  if (ticks < due) WaitForDisk();
  if (ticks == 0 || !world_.SkipTicks(ticks).ok()) return;
  clock_->Advance(ticks);
  RestartMean();
  Follow();
  journal_.NoteIdleTicks();
}

void Pacer::DropLateTicks() {
  const uint64_t dropped = clock_->DropLateTicks(Clock::now());
  if (dropped == 0) return;
  world_.CountDropped(dropped);
  dropping_until_ = After(kDroppingMemory);
  services_.metrics.late_ticks.Increment(static_cast<double>(dropped));
  services_.metrics.dropped_seconds.Observe(static_cast<double>(dropped) /
                                            clock_->rate_hz());
}

// An idle tick that has come due during the turn is left for the next.
void Pacer::TakeDueTick(Executor& executor) {
  if (!ticking() || clock_->DueCount(Clock::now()) == 0) return;
  if (journal_.TicksAllowed(clock_->rate_hz()) == 0) return WaitForDisk();
  DropLateTicks();
  const Time due = clock_->DueTime();
  clock_->Advance(1);
  const Time deadline = clock_->DueTime();
  mean_tick_time_ += (TakeOwnTime() - mean_tick_time_) / kTicksInMean;
  const absl::Status ticked = world_.simulation().IdleTicks() > 0
                                  ? world_.IdleTick(deadline)
                                  : world_.Tick(executor, deadline);
  if (!ticked.ok()) return;
  Metrics& metrics = services_.metrics;
  const Time now = Clock::now();
  metrics.lateness_seconds.Observe(Seconds(now - due).count());
  (now <= deadline ? metrics.timely_ticks : metrics.late_ticks).Increment();
}

Seconds Pacer::TakeOwnTime() {
  const CostMeter& meter = *world_.meter();
  const Seconds total = meter.in(Place::kTurn) + meter.in(Place::kNetwork);
  return total - std::exchange(own_time_, total);
}

void Pacer::RestartMean() {
  TakeOwnTime();
  mean_tick_time_ = {};
}

void Pacer::Follow() {
  if (world_.status().paused || world_.status().closed) {
    clock_.reset();
    return phase_.reset();
  }
  const double rate_hz = world_.world().settings().tick_rate_hz;
  if (!clock_ || clock_->rate_hz() != rate_hz) {
    phase_ = services_.phases.Join(
        rate_hz, world_.expected_tick_time().count() * rate_hz);
    clock_.emplace(rate_hz, Clock::now(), *phase_);
    RestartMean();
  }
  const double tick = world_.forecast().measured().count() * rate_hz;
  const double calls = std::max(mean_tick_time_.count() * rate_hz - tick, 0.0);
  world_.SetPace(
      clock_->LastDueTime(),
      !world_.world().idle() &&
          IsOverrunning(tick, calls, Clock::now() < dropping_until_));
}

// A batch may have changed the rate.
void Pacer::OnLogEntry(const LogEntry& entry) {
  if (std::holds_alternative<AcceptedBatch>(entry.what)) Follow();
}

void Pacer::OnReplaced() {
  RestartMean();
  Follow();
}

}  // namespace physd::server
