#include "server/scheduling/metrics.h"

#include <cstddef>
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

void AddGauges(const Admission& admission, prometheus::Registry& registry) {
  const auto add = [&](Admission::Count count, const char* name,
                       const char* help) {
    NewGauge(registry, name, help).Set(static_cast<double>(admission[count]));
  };
  add(Admission::kWorlds, "physd_worlds", "Running or paused.");
  add(Admission::kDamagedWorlds, "physd_damaged_worlds",
      "Durable worlds that could not be recovered.");
  add(Admission::kOverrunningWorlds, "physd_overrunning_worlds",
      "Worlds whose work takes longer than their period.");
  add(Admission::kStoppedWorlds, "physd_stopped_worlds",
      "Worlds that the daemon has paused.");
  add(Admission::kStreams, "physd_streams", "Open streams of all kinds.");
  add(Admission::kSubscribers, "physd_subscribers",
      "Pairs of a stream and a world that it follows.");
  add(Admission::kAwakeBodies, "physd_awake_bodies", "In all worlds.");
  add(Admission::kContacts, "physd_contacts",
      "Solved in each world's last step.");
  NewGauge(registry, "physd_load",
           "Share of the threads' time that worlds need.")
      .Set(admission.load());
  NewGauge(registry, "physd_draining", "1 after DrainDaemon.")
      .Set(admission.draining() ? 1 : 0);
}

}  // namespace

double ProcessCpuSeconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

Metrics::Metrics(const Admission& admission)
    : step_seconds(
          NewTimes(registry_, "physd_step_seconds", "Wall time of a step.")),
      lateness_seconds(
          NewTimes(registry_, "physd_tick_lateness_seconds",
                   "From when a tick was due until it was published.")),
      dropped_seconds(NewTimes(registry_, "physd_dropped_seconds",
                               "Time that a late world gave up at once.")),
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
      admission_(admission),
      calls_(NewCounters(registry_, "physd_calls_total",
                         "Calls that have ended.")) {
  constexpr std::array<const char*, kActivityCount> kNames = {
      "step", "characters", "edit", "query", "publish", "store"};
  auto& work =
      NewCounters(registry_, "physd_work_seconds_total",
                  "CPU time that worlds have taken, by what it was for.");
  for (size_t i = 0; i < kActivityCount; ++i)
    work_seconds[i] = &work.Add({{"activity", kNames[i]}});
}

void Metrics::CountCall(const char* method, absl::StatusCode code) {
  calls_.Add({{"method", method}, {"code", absl::StatusCodeToString(code)}})
      .Increment();
}

std::string Metrics::Text() {
  prometheus::Registry process;
  AddGauges(admission_, process);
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
