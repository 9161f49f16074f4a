#include "clients/physctl/load/results/measures.h"

#include <numeric>
#include <utility>

namespace physd::physctl::load {

void Totals::Merge(const Totals& other) {
  seconds += other.seconds;
  lateness.Merge(other.lateness);
  latency.Merge(other.latency);
  query_latency.Merge(other.query_latency);
  own_lateness.Merge(other.own_lateness);
  frames += other.frames;
  bytes += other.bytes;
  merged_ticks += other.merged_ticks;
  timely_ticks += other.timely_ticks;
  late_ticks += other.late_ticks;
  daemon_cpu_seconds += other.daemon_cpu_seconds;
  own_cpu_seconds += other.own_cpu_seconds;
}

double Totals::OnTimePercent() const {
  const uint64_t ticks = timely_ticks + late_ticks;
  return ticks == 0 ? 0 : 100.0 * timely_ticks / ticks;
}

Sample Sample::Of(const Totals& totals, double end) {
  const double rate = totals.seconds > 0 ? 1 / totals.seconds : 0;
  return {
      .end = end,
      .late_percent = totals.late_ticks > 0 ? 100 - totals.OnTimePercent() : 0,
      .lateness_p50 = totals.lateness.Quantile(0.5),
      .lateness_p99 = totals.lateness.Quantile(0.99),
      .latency_p50 = totals.latency.Quantile(0.5),
      .latency_p99 = totals.latency.Quantile(0.99),
      .query_p50 = totals.query_latency.Quantile(0.5),
      .query_p99 = totals.query_latency.Quantile(0.99),
      .bytes_per_second = totals.bytes * rate,
      .daemon_cores = totals.daemon_cpu_seconds * rate,
      .own_cores = totals.own_cpu_seconds * rate};
}

double WorldCores(const Result& result) {
  return std::reduce(result.world_cores.begin(), result.world_cores.end());
}

void Collector::AddProblem(const std::string& problem, uint64_t times) {
  const std::lock_guard lock(mutex_);
  if (times > 0) result_.problems[problem] += times;
}

Totals Collector::TakeTotals() {
  const std::lock_guard lock(mutex_);
  return std::exchange(totals_, {});
}

Result Collector::result() {
  const std::lock_guard lock(mutex_);
  return result_;
}

}  // namespace physd::physctl::load
