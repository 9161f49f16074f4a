#include "clients/physctl/load/report/report.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "clients/physctl/terminal/format.h"

namespace physd::physctl::load {
namespace {

std::string Milliseconds(const Histogram& times, double share) {
  if (times.count() == 0) return "-";
  return absl::StrFormat("%.2f", 1e3 * times.Quantile(share));
}

// What was sent to each world.
std::vector<Row> TrafficRows(const Report& report) {
  const Plan& plan = report.plan;
  const std::string subscribers =
      Counted(plan.subscribers, "subscriber", "subscribers");
  if (!plan.recording) {
    return {
        {"scene", plan.file},
        {"each world", absl::StrFormat("%s and %g commands a second",
                                       subscribers, plan.commands_per_second)}};
  }
  const Recording& recording = *plan.recording;
  return {
      {"recording",
       absl::StrFormat(
           "%s, of %.1f s, started over %s", plan.file, recording.seconds,
           Counted(report.result.replays_restarted, "time", "times"))},
      {"each world",
       absl::StrFormat("%.1f commands and %.1f queries a second, and up to %s",
                       recording.commands / recording.seconds,
                       recording.queries / recording.seconds,
                       Counted(plan.subscribers + recording.subscribers,
                               "subscriber", "subscribers"))}};
}

std::string DescribeCounts(const RequestCounts& counts) {
  return absl::StrCat(
      counts.sent, " sent, ",
      counts.skipped > 0 ? absl::StrCat(counts.skipped, " skipped, ") : "",
      counts.refused, " refused, ", counts.lost, " lost");
}

std::string DescribeCosts(const Result& result) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < kCostParts.size(); ++i)
    parts.push_back(
        absl::StrFormat("%s %.3f", kCostParts[i].name, result.world_cores[i]));
  return absl::StrFormat("%.3f cores: %s", WorldCores(result),
                         absl::StrJoin(parts, ", "));
}

std::string DescribeInterruption(const Interruption& gap) {
  const std::string outcome =
      gap.recovered ? absl::StrFormat(
                          "for %.2f s: %s made again, %d resumed", gap.seconds,
                          Counted(gap.worlds_remade, "world", "worlds"),
                          gap.worlds_resumed)
                    : "until the end";
  return absl::StrFormat(
      "%s, from %.1f s %s, %s lost (%s)", NameOfShard(gap.shard), gap.start,
      outcome,
      Counted(gap.requests_lost, "command or query", "commands and queries"),
      gap.reason);
}

std::vector<Row> MeasuredRows(const Report& report) {
  const Result& result = report.result;
  const Totals& total = result.total;
  const Sample mean = Sample::Of(total, 0);
  return {
      {"worlds",
       absl::StrFormat("%d at %g Hz on %s, with %s awake", result.worlds,
                       result.tick_rate_hz,
                       Counted(result.shards, "daemon", "daemons"),
                       Counted(result.awake_bodies, "body", "bodies"))},
      {"measured",
       absl::StrFormat("%.1f s, over %s", total.seconds,
                       Counted(result.streams, "stream", "streams"))},
      {"ticks on time", absl::StrFormat("%.3f%% (%d of %d late, %d dropped)",
                                        total.OnTimePercent(), total.late_ticks,
                                        total.timely_ticks + total.late_ticks,
                                        result.dropped_ticks)},
      {"commands", DescribeCounts(result.commands)},
      {"queries", DescribeCounts(result.queries)},
      {"frames", absl::StrFormat("%d, with %s merged", total.frames,
                                 Counted(total.merged_ticks, "tick", "ticks"))},
      {"bandwidth", absl::StrFormat("%.3f MB/s", mean.bytes_per_second / 1e6)},
      // A recording's subscribers filter their events, so none can be called
      // missing.
      {"events", absl::StrCat(result.events, " received",
                              report.plan.recording
                                  ? ""
                                  : absl::StrCat(", ", result.missing_events,
                                                 " missing"))},
      {"worlds' time", DescribeCosts(result)},
      {"daemon CPU", absl::StrFormat("%.2f cores", mean.daemon_cores)},
      {"daemon memory", absl::StrCat(result.resident_bytes >> 20, " MiB")},
      {"generator CPU", absl::StrFormat("%.2f cores", mean.own_cores)}};
}

}  // namespace

std::string Verdict(const Report& report) {
  const Result& result = report.result;
  if (!result.passed())
    return "failed: " + absl::StrJoin(result.failures, "; ");
  return (report.plan.searching ? "capacity: " : "passed with ") +
         Counted(result.worlds, "world", "worlds");
}

std::vector<Row> SummaryRows(const Report& report) {
  std::vector<Row> rows = TrafficRows(report);
  for (const Row& row : MeasuredRows(report)) rows.push_back(row);
  for (const Interruption& gap : report.result.interruptions)
    rows.push_back({"interrupted", DescribeInterruption(gap)});
  return rows;
}

std::vector<Row> TimeRows(const Totals& total) {
  const auto row = [](const char* name, const Histogram& times) -> Row {
    return {name,
            Milliseconds(times, 0.5),
            Milliseconds(times, 0.99),
            Milliseconds(times, 0.999),
            Milliseconds(times, 1),
            absl::StrCat(times.count())};
  };
  return {{"MILLISECONDS", "P50", "P99", "P99.9", "MAX", "SAMPLES"},
          row("tick lateness", total.lateness),
          row("command to frame", total.latency),
          row("query to answer", total.query_latency),
          row("generator lateness", total.own_lateness)};
}

std::vector<Row> TrialRows(const std::vector<Result>& trials) {
  std::vector<Row> rows = {{"WORLDS", "ON TIME", "LATENESS P99 MS",
                            "WORLD CORES", "DAEMON CORES", "OUTCOME"}};
  for (const Result& trial : trials) {
    const bool ran = trial.total.seconds > 0;
    rows.push_back(
        {absl::StrCat(trial.worlds),
         ran ? absl::StrFormat("%.3f%%", trial.total.OnTimePercent()) : "-",
         Milliseconds(trial.total.lateness, 0.99),
         ran ? absl::StrFormat("%.2f", WorldCores(trial)) : "-",
         ran ? absl::StrFormat("%.2f", Sample::Of(trial.total, 0).daemon_cores)
             : "-",
         trial.passed() ? "passed" : trial.failures.front()});
  }
  return rows;
}

void PrintReport(const Report& report) {
  if (!report.trials.empty()) {
    PrintTable(TrialRows(report.trials));
    PrintLine("");
  }
  PrintTable(SummaryRows(report));
  PrintLine("");
  PrintTable(TimeRows(report.result.total));
  // A failure goes to standard error, as every other does.
  if (!report.result.passed()) return;
  PrintLine("");
  PrintLine(Verdict(report));
}

}  // namespace physd::physctl::load
