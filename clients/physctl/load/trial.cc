#include "clients/physctl/load/trial.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>

#include "absl/strings/str_format.h"
#include "clients/physctl/interrupts.h"
#include "clients/physctl/load/meter.h"
#include "clients/physctl/load/schedule.h"
#include "clients/physctl/load/world_set.h"
#include "clients/physctl/output.h"
#include "clients/physctl/progress_bar.h"

namespace physd::physctl::load {
namespace {

// HTTP/2 proxies commonly allow 100 streams on a connection.
constexpr size_t kStreamsPerConnection = 50;
constexpr double kLongestWarmUp = 5;
constexpr double kShortestMoment = 0.25;
constexpr double kMostMoments = 120;

std::vector<std::string> FailuresOf(const Result& result,
                                    const Thresholds& limits,
                                    const Problems& problems) {
  std::vector<std::string> failures;
  const Tally& total = result.total;
  if (total.timely_ticks + total.late_ticks == 0) {
    failures.emplace_back("no tick was measured");
  } else if (total.OnTimePercent() < limits.on_time_percent) {
    failures.push_back(
        absl::StrFormat("%.3f%% of ticks were on time, which is under %g%%",
                        total.OnTimePercent(), limits.on_time_percent));
  }
  const auto check = [&](const char* name, const Histogram& times,
                         std::optional<double> limit) {
    if (!limit || times.Quantile(0.99) <= *limit) return;
    failures.push_back(
        absl::StrFormat("%s at p99 was %.3f ms, which is over %g ms", name,
                        1e3 * times.Quantile(0.99), 1e3 * *limit));
  };
  check("tick lateness", total.lateness, limits.lateness);
  check("command-to-frame latency", total.latency, limits.latency);
  if (result.missing_events > 0)
    failures.push_back(Counted(result.missing_events, "event", "events") +
                       " went missing");
  for (const auto& [problem, times] : problems) {
    failures.push_back(times == 1
                           ? problem
                           : absl::StrFormat("%s (%d times)", problem, times));
  }
  return failures;
}

class Trial {
 public:
  Trial(const ClientOptions& options, const Plan& plan)
      : options_(options),
        plan_(plan),
        client_(options),
        worlds_(client_, plan) {}

  absl::StatusOr<Result> Run() {
    absl::Status status = worlds_.Create();
    if (status.ok()) status = Subscribe();
    if (status.ok()) status = worlds_.Resume();
    if (!status.ok()) return status;

    const double start = Now();
    const double warm = start + std::min(plan_.seconds / 10, kLongestWarmUp);
    const double end = warm + plan_.seconds;
    const ProgressBar bar(Counted(plan_.worlds, "world", "worlds"),
                          [=] { return (Now() - start) / (end - start); });
    std::jthread sender([&](const std::stop_token& stop) {
      SendCommands(targets_, worlds_.movers(), plan_.commands_per_second, start,
                   end, stop);
    });
    if (!Measure(warm)) sender.request_stop();
    Finish(sender);
    if (Interrupted()) return absl::CancelledError("interrupted");
    result_.failures =
        FailuresOf(result_, plan_.thresholds, recorder_.problems());
    return result_;
  }

 private:
  absl::Status Subscribe() {
    std::map<std::string, std::vector<v1::World>> shards;
    for (const v1::World& world : worlds_.worlds())
      shards[ShardPrefix(world.name())].push_back(world);
    for (const auto& [shard, worlds] : shards) {
      shards_.insert(shard);
      const DaemonClock& clock =
          clocks_.emplace_back(client_, worlds.front().name());
      const size_t each = plan_.stream_per_world ? 1 : worlds.size();
      for (size_t first = 0; first < worlds.size(); first += each)
        Open(std::span(worlds).subspan(first, each), clock);
    }
    result_ = {
        .worlds = plan_.worlds,
        .shards = static_cast<int>(shards.size()),
        .streams = static_cast<int>(streams_.size()),
        .tick_rate_hz = worlds_.worlds().front().settings().tick_rate_hz()};
    const bool ready = Await([&](Subscriber& stream) {
      return stream.HasBegun() &&
             std::ranges::all_of(clocks_, &DaemonClock::is_set);
    });
    if (const Problems problems = recorder_.problems(); !problems.empty())
      return absl::ResourceExhaustedError(problems.begin()->first);
    return ready ? absl::OkStatus()
                 : absl::DeadlineExceededError(
                       "the streams did not begin in time");
  }

  // The first subscriber to a world also sends its commands.
  void Open(std::span<const v1::World> worlds, const DaemonClock& clock) {
    for (int i = 0; i < plan_.subscribers; ++i) {
      if (streams_.size() % kStreamsPerConnection == 0)
        connections_.emplace_back(options_);
      Subscriber& stream =
          streams_.emplace_back(connections_.back(), plan_, worlds, clock,
                                recorder_, /*counts_drops=*/i == 0);
      if (i > 0) continue;
      for (const v1::World& world : worlds)
        targets_.push_back({world.name(), &stream});
    }
  }

  // Returns false if it ends early.
  bool Measure(double start) {
    if (!SleepUntil(start)) return false;
    Meter meter(client_, shards_, recorder_);
    meter.Read();
    const double moments = std::clamp(
        std::floor(plan_.seconds / kShortestMoment), 1.0, kMostMoments);
    const double late_ticks_allowed =
        (1 - plan_.thresholds.on_time_percent / 100) * plan_.worlds *
        result_.tick_rate_hz * plan_.seconds;
    for (int i = 1; i <= moments; ++i) {
      if (!SleepUntil(start + plan_.seconds * i / moments)) return false;
      const Tally tally = meter.Read();
      result_.total.Merge(tally);
      result_.moments.push_back(Moment::Of(tally, result_.total.seconds));
      result_.resident_bytes = meter.resident_bytes();
      if (plan_.searching && result_.total.late_ticks > late_ticks_allowed &&
          result_.total.OnTimePercent() < plan_.thresholds.on_time_percent) {
        return false;
      }
    }
    return true;
  }

  // Lets the last commands and events arrive, and counts those that do not.
  void Finish(std::jthread& sender) {
    Await(&Subscriber::IsAnswered);
    Subscriber::Worlds paused;
    if (const absl::Status status = worlds_.Pause(paused); !status.ok())
      recorder_.Complain(
          absl::StrFormat("a world was lost: %s", status.message()));
    Await([&](Subscriber& stream) { return stream.HasCaughtUp(paused); });
    for (Subscriber& stream : streams_) stream.Cancel();
    sender.join();
    const Tally stragglers = recorder_.Take();
    result_.total.latency.Merge(stragglers.latency);
    result_.total.own_lateness.Merge(stragglers.own_lateness);
    for (Subscriber& stream : streams_) stream.Settle(paused, result_);
    for (const auto& [name, world] : paused)
      result_.awake_bodies += world.awake_body_count();
  }

  // Waits, for as long as a call may take, until it holds of every stream.
  bool Await(const std::function<bool(Subscriber&)>& condition) {
    const double end =
        Now() + std::chrono::duration<double>(*options_.timeout).count();
    while (!std::ranges::all_of(streams_, condition)) {
      if (Now() > end || !SleepUntil(Now() + 0.01)) return false;
    }
    return true;
  }

  const ClientOptions& options_;
  const Plan& plan_;
  const Client client_;
  WorldSet worlds_;
  Recorder recorder_;
  std::set<std::string> shards_;
  std::deque<DaemonClock> clocks_;
  std::vector<Client> connections_;
  std::deque<Subscriber> streams_;
  std::vector<Target> targets_;
  Result result_;
};

}  // namespace

absl::StatusOr<Result> RunTrial(const ClientOptions& options,
                                const Plan& plan) {
  return Trial(options, plan).Run();
}

}  // namespace physd::physctl::load
