#include "clients/physctl/load/measures.h"

namespace physd::physctl::load {

void Tally::Merge(const Tally& other) {
  seconds += other.seconds;
  lateness.Merge(other.lateness);
  latency.Merge(other.latency);
  own_lateness.Merge(other.own_lateness);
  frames += other.frames;
  bytes += other.bytes;
  merged_ticks += other.merged_ticks;
  dropped_ticks += other.dropped_ticks;
  timely_ticks += other.timely_ticks;
  late_ticks += other.late_ticks;
  daemon_cpu_seconds += other.daemon_cpu_seconds;
  own_cpu_seconds += other.own_cpu_seconds;
}

double Tally::OnTimePercent() const {
  const uint64_t ticks = timely_ticks + late_ticks;
  return ticks == 0 ? 0 : 100.0 * timely_ticks / ticks;
}

Moment Moment::Of(const Tally& tally, double end) {
  const double rate = tally.seconds > 0 ? 1 / tally.seconds : 0;
  return {
      .end = end,
      .late_percent = tally.late_ticks > 0 ? 100 - tally.OnTimePercent() : 0,
      .lateness_p50 = tally.lateness.Quantile(0.5),
      .lateness_p99 = tally.lateness.Quantile(0.99),
      .latency_p50 = tally.latency.Quantile(0.5),
      .latency_p99 = tally.latency.Quantile(0.99),
      .bytes_per_second = tally.bytes * rate,
      .daemon_cores = tally.daemon_cpu_seconds * rate,
      .own_cores = tally.own_cpu_seconds * rate};
}

void Recorder::Complain(const std::string& problem, uint64_t times) {
  const std::lock_guard lock(mutex_);
  if (times > 0) problems_[problem] += times;
}

Tally Recorder::Take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(tally_, {});
}

Problems Recorder::problems() {
  const std::lock_guard lock(mutex_);
  return problems_;
}

}  // namespace physd::physctl::load
