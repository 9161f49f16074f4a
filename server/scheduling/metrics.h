#ifndef PHYSD_SERVER_SCHEDULING_METRICS_H_
#define PHYSD_SERVER_SCHEDULING_METRICS_H_

#include <array>
#include <string>

#include "prometheus/counter.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "server/scheduling/admission.h"
#include "server/scheduling/cost_meter.h"

namespace physd::server {

double ProcessCpuSeconds();

// What the daemon shows to Prometheus. It keeps the counters and histograms,
// and reads the gauges from Admission. No label holds a user's text.
// Thread-safe.
class Metrics {
  prometheus::Registry registry_;

 public:
  explicit Metrics(const Admission& admission);

  void CountCall(const char* method, absl::StatusCode code);
  // In Prometheus's text format.
  std::string Text();

  prometheus::Histogram& step_seconds;
  prometheus::Histogram& lateness_seconds;
  prometheus::Histogram& dropped_seconds;
  prometheus::Counter& sent_bytes;
  prometheus::Counter& resyncs;
  prometheus::Counter& storage_failures;
  prometheus::Family<prometheus::Counter>& ticks;
  prometheus::Counter& timely_ticks;
  prometheus::Counter& late_ticks;
  // By Activity.
  std::array<prometheus::Counter*, kActivityCount> work_seconds = {};

 private:
  const Admission& admission_;
  prometheus::Family<prometheus::Counter>& calls_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_METRICS_H_
