#ifndef PHYSD_SERVER_SCHEDULING_METRICS_H_
#define PHYSD_SERVER_SCHEDULING_METRICS_H_

#include <string>

#include "absl/status/status.h"
#include "prometheus/counter.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"

namespace physd::server {

double ProcessCpuSeconds();

// What one world adds to the gauges.
struct Census {
  double awake_bodies = 0;
  double contacts = 0;
  double load = 0;
  double overrunning = 0;
  double stopped = 0;
};

// The daemon's totals. No label holds a user's text. Thread-safe.
class Metrics {
  prometheus::Registry registry_;

 public:
  Metrics();

  void Replace(const Census& before, const Census& after);
  void CountCall(const char* method, absl::StatusCode code);
  // In Prometheus's text format.
  std::string Text();

  prometheus::Histogram& step_seconds;
  prometheus::Histogram& lateness_seconds;
  prometheus::Histogram& dropped_seconds;
  prometheus::Gauge& worlds;
  prometheus::Gauge& damaged_worlds;
  prometheus::Gauge& streams;
  prometheus::Gauge& subscribers;
  prometheus::Gauge& load;
  prometheus::Gauge& draining;
  prometheus::Counter& sent_bytes;
  prometheus::Counter& resyncs;
  prometheus::Counter& storage_failures;
  prometheus::Family<prometheus::Counter>& ticks;
  prometheus::Counter& timely_ticks;
  prometheus::Counter& late_ticks;

 private:
  prometheus::Gauge& awake_bodies_;
  prometheus::Gauge& contacts_;
  prometheus::Gauge& overrunning_worlds_;
  prometheus::Gauge& stopped_worlds_;
  prometheus::Family<prometheus::Counter>& calls_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_METRICS_H_
