#include "clients/physctl/load/trial.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <random>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/base/interrupts.h"
#include "clients/physctl/load/results/verdict.h"
#include "clients/physctl/load/shard_load.h"
#include "clients/physctl/terminal/format.h"
#include "clients/physctl/terminal/progress_bar.h"

namespace physd::physctl::load {
namespace {

constexpr double kShortestSample = 0.25;
constexpr double kMostSamples = 120;

std::optional<uint32_t> ShardOf(const std::string& world) {
  const size_t slash = world.find('/');
  uint32_t shard = 0;
  if (slash == std::string::npos ||
      !absl::SimpleAtoi(world.substr(0, slash), &shard))
    return std::nullopt;
  return shard;
}

class Trial {
 public:
  Trial(const ClientOptions& options, const Plan& plan, int worlds)
      : options_(options), plan_(plan), worlds_(worlds), client_(options) {}

  absl::StatusOr<Result> Run() {
    absl::Status status = CreateWorlds();
    for (auto& [number, shard] : shards_)
      if (status.ok()) status = shard.Connect();
    for (auto& [number, shard] : shards_)
      if (status.ok()) status = shard.Resume();
    if (!status.ok()) return status;
    collector_.Count([&](Result& result) {
      result.worlds = worlds_;
      result.shards = static_cast<int>(shards_.size());
      for (auto& [number, shard] : shards_)
        result.streams += static_cast<int>(shard.stream_count());
    });

    const Timetable times = Timetable::StartingNow(plan_);
    const ProgressBar bar(Counted(worlds_, "world", "worlds"), [times] {
      return (Now() - times.start) / (times.end - times.start);
    });
    for (auto& [number, shard] : shards_) shard.Start(times, movers_);
    Measure(times.measure);
    for (auto& [number, shard] : shards_) shard.Stop();
    for (auto& [number, shard] : shards_) shard.Join();
    if (Interrupted()) return absl::CancelledError("interrupted");
    return Conclude();
  }

 private:
  absl::Status CreateWorlds() {
    const uint32_t run = std::random_device()();
    v1::CreateWorldRequest request = plan_.creation;
    for (int i = 0; i < worlds_; ++i) {
      if (Interrupted()) return absl::CancelledError("interrupted");
      request.set_name(
          absl::StrFormat("%s-%08x-%d", plan_.name_prefix, run, i));
      const auto created = client_.CreateWorld(request);
      if (!created.ok()) return created.status();
      if (i == 0) NoteFirstWorld(*created);
      const std::optional<uint32_t> number = ShardOf(created->world().name());
      shards_.try_emplace(number, plan_, options_, client_, collector_, number)
          .first->second.AddWorld(created->world());
    }
    return absl::OkStatus();
  }

  void NoteFirstWorld(const v1::CreateWorldResponse& created) {
    const v1::Scene& scene = plan_.creation.scene();
    for (int i = 0; i < scene.bodies_size(); ++i) {
      if (scene.bodies(i).type() != v1::BODY_TYPE_STATIC)
        movers_.push_back(created.body_ids(i));
    }
    tick_rate_hz_ = created.world().settings().tick_rate_hz();
    collector_.Count([&](Result& result) {
      result.tick_rate_hz = tick_rate_hz_;
      result.warnings.assign(created.warnings().begin(),
                             created.warnings().end());
    });
  }

  void Measure(double start) {
    if (!SleepUntil(start)) return;
    TakeReading();
    const double samples = std::clamp(
        std::floor(plan_.seconds / kShortestSample), 1.0, kMostSamples);
    for (int i = 1; i <= samples && !(plan_.searching && HasTooManyLateTicks());
         ++i) {
      if (!SleepUntil(start + plan_.seconds * i / samples)) return;
      const Totals totals = TakeReading();
      total_.Merge(totals);
      samples_.push_back(Sample::Of(totals, total_.seconds));
    }
  }

  // All that has been measured and counted since the last reading.
  Totals TakeReading() {
    Totals totals = collector_.TakeTotals();
    const double now = Now();
    const double cpu = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
    totals.seconds = now - std::exchange(reading_time_, now);
    totals.own_cpu_seconds = cpu - std::exchange(own_cpu_seconds_, cpu);
    resident_bytes_ = 0;
    for (auto& [number, shard] : shards_) {
      shard.counters().AddTo(totals);
      resident_bytes_ += shard.counters().resident_bytes();
    }
    return totals;
  }

  // Whether it would fail even if every tick that is left were on time.
  bool HasTooManyLateTicks() const {
    const double least_percent = plan_.thresholds.on_time_percent;
    const double allowed =
        (1 - least_percent / 100) * worlds_ * tick_rate_hz_ * plan_.seconds;
    return total_.late_ticks > allowed &&
           total_.OnTimePercent() < least_percent;
  }

  Result Conclude() {
    // These are of inputs that were due in time, but were answered afterwards.
    const Totals last = collector_.TakeTotals();
    total_.latency.Merge(last.latency);
    total_.query_latency.Merge(last.query_latency);
    total_.own_lateness.Merge(last.own_lateness);
    Result result = collector_.result();
    result.total = total_;
    result.samples = samples_;
    result.resident_bytes = resident_bytes_;
    std::ranges::sort(result.interruptions, {}, &Interruption::start);
    result.failures = FailuresOf(result, plan_.thresholds);
    return result;
  }

  const ClientOptions& options_;
  const Plan& plan_;
  const int worlds_;
  const Client client_;
  Collector collector_;
  std::vector<uint64_t> movers_;
  double tick_rate_hz_ = 0;
  Totals total_;
  std::vector<Sample> samples_;
  // These three are of the last reading.
  double reading_time_ = 0;
  double own_cpu_seconds_ = 0;
  uint64_t resident_bytes_ = 0;
  std::map<std::optional<uint32_t>, ShardLoad> shards_;
};

}  // namespace

absl::StatusOr<Result> RunTrial(const ClientOptions& options, const Plan& plan,
                                int worlds) {
  return Trial(options, plan, worlds).Run();
}

}  // namespace physd::physctl::load
