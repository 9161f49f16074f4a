#include "clients/physctl/load/shard_load.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/str_cat.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/base/interrupts.h"
#include "clients/physctl/invocation/connection.h"

namespace physd::physctl::load {
namespace {

constexpr double kCheckSeconds = 0.01;
constexpr double kRetrySeconds = 0.05;

}  // namespace

ShardLoad::ShardLoad(const Plan& plan, const ClientOptions& options,
                     const Client& client, Collector& collector,
                     std::optional<uint32_t> shard)
    : context_{plan, options, client, collector},
      shard_(shard),
      worlds_(context_),
      counters_(context_, shard) {}

ShardLoad::~ShardLoad() {
  Join();
  Disconnect();
}

absl::Status ShardLoad::Connect() {
  context_.failure.Clear();
  if (absl::Status status = counters_.Start(); !status.ok()) return status;
  streams_.emplace(context_, worlds_.worlds());
  const bool begun = Await([&] { return streams_->HasBegun(); });
  absl::Status failure = context_.failure.status();
  if (begun || !failure.ok()) return failure;
  return absl::DeadlineExceededError("the streams did not begin in time");
}

absl::Status ShardLoad::Resume() {
  return context_.plan.recording ? absl::OkStatus() : worlds_.Resume();
}

void ShardLoad::Start(const Timetable& times,
                      std::span<const uint64_t> movers) {
  times_ = times;
  thread_ = std::jthread(
      [this, movers](const std::stop_token& stop) { Run(movers, stop); });
}

void ShardLoad::Run(std::span<const uint64_t> movers,
                    const std::stop_token& stop) {
  for (bool fresh = true;; fresh = false) {
    senders_.emplace(context_, worlds_.worlds(), *streams_, movers, times_,
                     fresh);
    if (RunUntilStopped(stop) && Finish()) return;
    if (!RideOutLoss(stop)) return;
  }
}

bool ShardLoad::RunUntilStopped(const std::stop_token& stop) {
  first_readings_.clear();
  bool measuring = false;
  while (context_.failure.status().ok()) {
    if (!SleepUntil(Now() + kCheckSeconds, stop))
      return context_.failure.status().ok();
    if (const double now = Now(); !measuring && now >= times_.measure) {
      measuring = true;
      const absl::Status status = worlds_.Read(first_readings_);
      if (IsLostDaemon(status)) context_.failure.Note(status, now);
    }
  }
  return false;
}

bool ShardLoad::Finish() {
  senders_->Stop();
  if (Interrupted()) return true;
  Await([&] {
    return senders_->have_stopped() && streams_->All([](Stream& stream) {
      return stream.requests().IsAnswered();
    });
  });
  WorldReadings paused;
  const double asked = Now();
  const absl::Status status = worlds_.Pause(paused);
  if (IsLostDaemon(status)) context_.failure.Note(status, asked);
  Await([&] {
    return streams_->All(
        [&](Stream& stream) { return stream.frames().HasCaughtUp(paused); });
  });
  if (!context_.failure.status().ok()) return false;
  Collector& collector = context_.collector;
  if (!status.ok())
    collector.AddProblem(absl::StrCat("a world was lost: ", status.message()));
  for (Stream& stream : streams_->all())
    stream.frames().CountMissingEvents(paused);
  CountCosts(paused);
  collector.AddProblem(
      "a command never showed in a frame, or a query had no answer",
      Disconnect());
  return true;
}

bool ShardLoad::RideOutLoss(const std::stop_token& stop) {
  const double lost_at = context_.failure.time();
  Interruption gap = {
      .shard = shard_,
      .reason = std::string(context_.failure.status().message()),
      .start = lost_at - times_.start,
      .requests_lost = Disconnect()};
  while (!gap.recovered && SleepUntil(Now() + kRetrySeconds, stop)) {
    gap.recovered = worlds_.Recover(gap.worlds_remade).ok() && Connect().ok() &&
                    Resume().ok();
    if (!gap.recovered) Disconnect();
  }
  gap.seconds = Now() - lost_at;
  const int worlds = static_cast<int>(worlds_.worlds().size());
  gap.worlds_remade = std::min(gap.worlds_remade, worlds);
  if (gap.recovered) gap.worlds_resumed = worlds - gap.worlds_remade;
  context_.collector.Count(
      [&](Result& result) { result.interruptions.push_back(gap); });
  return gap.recovered;
}

uint64_t ShardLoad::Disconnect() {
  counters_.Stop();
  if (!streams_) return 0;
  if (senders_) senders_->Stop();
  for (Stream& stream : streams_->all()) stream.Cancel();
  senders_.reset();
  uint64_t lost = 0;
  for (Stream& stream : streams_->all()) {
    stream.Close();
    lost += stream.requests().Abandon();
  }
  streams_.reset();
  return lost;
}

void ShardLoad::CountCosts(const WorldReadings& last) {
  context_.collector.Count([&](Result& result) {
    for (const auto& [name, now] : last) {
      result.awake_bodies += now.world.awake_body_count();
      if (!now.world.stop_reason().empty())
        result.problems.try_emplace(
            "the daemon stopped a world: " + now.world.stop_reason(), 1);
      const auto first = first_readings_.find(name);
      if (first == first_readings_.end()) continue;
      const WorldReading& then = first->second;
      result.dropped_ticks +=
          now.world.dropped_ticks() - then.world.dropped_ticks();
      const v1::Profile spent =
          ProfileSince(then.world.profile(), now.world.profile());
      for (size_t i = 0; i < kCostParts.size(); ++i) {
        result.world_cores[i] +=
            (spent.*kCostParts[i].seconds)() / (now.time - then.time);
      }
    }
  });
}

bool ShardLoad::Await(const std::function<bool()>& condition) {
  const double end =
      Now() + std::chrono::duration<double>(*context_.options.timeout).count();
  while (!condition()) {
    if (!context_.failure.status().ok() || Now() > end ||
        !SleepUntil(Now() + kCheckSeconds))
      return false;
  }
  return true;
}

}  // namespace physd::physctl::load
