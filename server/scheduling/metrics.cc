#include "server/scheduling/metrics.h"

#include <ctime>

#include "prometheus/text_serializer.h"
#include "server/scheduling/memory_budget.h"

namespace physd::server {

namespace {

prometheus::Family<prometheus::Counter>& NewCounters(
    prometheus::Registry& registry, const char* name, const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

prometheus::Gauge& NewGauge(prometheus::Registry& registry, const char* name,
                            const char* help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add(
      {});
}

prometheus::Histogram& NewTimes(prometheus::Registry& registry,
                                const char* name, const char* help) {
  const prometheus::Histogram::BucketBoundaries seconds = {
      25e-6, 50e-6, 1e-4,  2.5e-4, 5e-4, 1e-3, 2e-3, 4e-3, 8e-3,
      0.016, 0.032, 0.064, 0.125,  0.25, 0.5,  1,    4};
  return prometheus::BuildHistogram()
      .Name(name)
      .Help(help)
      .Register(registry)
      .Add({}, seconds);
}

void Shift(prometheus::Gauge& gauge, double before, double after) {
  if (after > before) gauge.Increment(after - before);
  if (after < before) gauge.Decrement(before - after);
}

}  // namespace

double ProcessCpuSeconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

Metrics::Metrics()
    : step_seconds(
          NewTimes(registry_, "physd_step_seconds", "Wall time of a step.")),
      lateness_seconds(
          NewTimes(registry_, "physd_tick_lateness_seconds",
                   "From when a tick was due until it was published.")),
      dropped_seconds(NewTimes(registry_, "physd_dropped_seconds",
                               "Time that a late world gave up at once.")),
      worlds(NewGauge(registry_, "physd_worlds", "Running or paused.")),
      damaged_worlds(NewGauge(registry_, "physd_damaged_worlds",
                              "Durable worlds that could not be recovered.")),
      streams(
          NewGauge(registry_, "physd_streams", "Open streams of all kinds.")),
      subscribers(NewGauge(registry_, "physd_subscribers",
                           "Pairs of a stream and a world that it follows.")),
      load(NewGauge(registry_, "physd_load",
                    "Share of the threads' time that running worlds need.")),
      draining(NewGauge(registry_, "physd_draining", "1 after DrainDaemon.")),
      sent_bytes(NewCounters(registry_, "physd_sent_bytes_total",
                             "Frames, replies and recordings sent on streams.")
                     .Add({})),
      resyncs(NewCounters(registry_, "physd_resyncs_total",
                          "Whole worlds sent to readers that lagged or whose "
                          "cursors expired.")
                  .Add({})),
      storage_failures(NewCounters(registry_, "physd_storage_failures_total",
                                   "Writes that the data folder did not take.")
                           .Add({})),
      ticks(NewCounters(
          registry_, "physd_ticks_total",
          "Ticks, by whether they were published within a period.")),
      timely_ticks(ticks.Add({{"timing", "timely"}})),
      late_ticks(ticks.Add({{"timing", "late"}})),
      awake_bodies_(
          NewGauge(registry_, "physd_awake_bodies", "In all worlds.")),
      contacts_(NewGauge(registry_, "physd_contacts",
                         "Solved in each world's last step.")),
      overrunning_worlds_(
          NewGauge(registry_, "physd_overrunning_worlds",
                   "Worlds whose steps take longer than their period.")),
      stopped_worlds_(NewGauge(registry_, "physd_stopped_worlds",
                               "Worlds that the daemon has paused.")),
      calls_(NewCounters(registry_, "physd_calls_total",
                         "Calls that have ended.")) {}

void Metrics::Replace(const Census& before, const Census& after) {
  Shift(awake_bodies_, before.awake_bodies, after.awake_bodies);
  Shift(contacts_, before.contacts, after.contacts);
  Shift(load, before.load, after.load);
  Shift(overrunning_worlds_, before.overrunning, after.overrunning);
  Shift(stopped_worlds_, before.stopped, after.stopped);
}

void Metrics::CountCall(const char* method, absl::StatusCode code) {
  calls_.Add({{"method", method}, {"code", absl::StatusCodeToString(code)}})
      .Increment();
}

std::string Metrics::Text() {
  prometheus::Registry process;
  NewCounters(process, "process_cpu_seconds_total", "User and system time.")
      .Add({})
      .Increment(ProcessCpuSeconds());
  NewGauge(process, "process_resident_memory_bytes", "Resident memory.")
      .Set(static_cast<double>(ResidentBytes()));
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(registry_.Collect()) +
         serializer.Serialize(process.Collect());
}

}  // namespace physd::server
