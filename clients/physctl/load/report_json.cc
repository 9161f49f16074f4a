#include "clients/physctl/load/report.h"
#include "nlohmann/json.hpp"

namespace physd::physctl::load {
namespace {

using Json = nlohmann::ordered_json;

Json JsonOf(const Histogram& times) {
  return {{"p50", 1e3 * times.Quantile(0.5)},
          {"p99", 1e3 * times.Quantile(0.99)},
          {"p999", 1e3 * times.Quantile(0.999)},
          {"max", 1e3 * times.Quantile(1)},
          {"samples", times.count()}};
}

Json JsonOf(const Result& result) {
  const Tally& total = result.total;
  const Moment mean = Moment::Of(total, 0);
  return {{"passed", result.passed()},
          {"failures", result.failures},
          {"worlds", result.worlds},
          {"shards", result.shards},
          {"streams", result.streams},
          {"tick_rate_hz", result.tick_rate_hz},
          {"awake_bodies", result.awake_bodies},
          {"seconds", total.seconds},
          {"on_time_percent", total.OnTimePercent()},
          {"timely_ticks", total.timely_ticks},
          {"late_ticks", total.late_ticks},
          {"dropped_ticks", total.dropped_ticks},
          {"merged_ticks", total.merged_ticks},
          {"tick_lateness_ms", JsonOf(total.lateness)},
          {"command_to_frame_ms", JsonOf(total.latency)},
          {"generator_lateness_ms", JsonOf(total.own_lateness)},
          {"frames", total.frames},
          {"bytes_per_second", mean.bytes_per_second},
          {"events", result.events},
          {"missing_events", result.missing_events},
          {"daemon_cores", mean.daemon_cores},
          {"daemon_resident_bytes", result.resident_bytes},
          {"generator_cores", mean.own_cores}};
}

}  // namespace

std::string ReportAsJson(const Report& report) {
  Json json = JsonOf(report.result);
  json["subscribers"] = report.plan.subscribers;
  json["rate"] = report.plan.commands_per_second;
  if (report.plan.searching)
    json["capacity"] = report.result.passed() ? report.result.worlds : 0;
  for (const Result& trial : report.trials)
    json["trials"].push_back(JsonOf(trial));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace physd::physctl::load
