#include "clients/physctl/load/results/verdict.h"

#include "absl/strings/str_format.h"
#include "clients/physctl/terminal/format.h"

namespace physd::physctl::load {
namespace {

void CheckTicks(const Totals& total, double least_percent,
                std::vector<std::string>& failures) {
  if (total.timely_ticks + total.late_ticks == 0) {
    failures.emplace_back("no tick was measured");
  } else if (total.OnTimePercent() < least_percent) {
    failures.push_back(
        absl::StrFormat("%.3f%% of ticks were on time, which is under %g%%",
                        total.OnTimePercent(), least_percent));
  }
}

void CheckTimes(const std::string& name, const Histogram& times,
                std::optional<double> limit,
                std::vector<std::string>& failures) {
  if (!limit) return;
  if (times.count() == 0) {
    failures.push_back(name + " has a limit, but was never measured");
  } else if (times.Quantile(0.99) > *limit) {
    failures.push_back(
        absl::StrFormat("%s at p99 was %.3f ms, which is over %g ms", name,
                        1e3 * times.Quantile(0.99), 1e3 * *limit));
  }
}

void CheckInterruption(const Interruption& gap, std::optional<double> limit,
                       std::vector<std::string>& failures) {
  const std::string start = "a daemon was lost: " + NameOfShard(gap.shard);
  if (!gap.recovered) {
    failures.push_back(
        absl::StrFormat("%s did not come back (%s)", start, gap.reason));
  } else if (!limit || gap.seconds > *limit) {
    failures.push_back(absl::StrFormat(
        "%s was away for %.2f s, which %s", start, gap.seconds,
        limit ? "is over --max-outage" : "only --max-outage allows"));
  }
}

}  // namespace

std::vector<std::string> FailuresOf(const Result& result,
                                    const Thresholds& limits) {
  std::vector<std::string> failures;
  for (const Interruption& gap : result.interruptions)
    CheckInterruption(gap, limits.outage, failures);
  const Totals& total = result.total;
  CheckTicks(total, limits.on_time_percent, failures);
  CheckTimes("tick lateness", total.lateness, limits.lateness, failures);
  CheckTimes("command-to-frame latency", total.latency, limits.latency,
             failures);
  if (result.missing_events > 0)
    failures.push_back(Counted(result.missing_events, "event", "events") +
                       " went missing");
  for (const auto& [problem, times] : result.problems) {
    failures.push_back(times == 1
                           ? problem
                           : absl::StrFormat("%s (%d times)", problem, times));
  }
  return failures;
}

}  // namespace physd::physctl::load
