#include "nlohmann/json.hpp"

#include "clients/physctl/load/report/report.h"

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

Json JsonOf(const RequestCounts& counts) {
  return {{"sent", counts.sent},
          {"skipped", counts.skipped},
          {"refused", counts.refused},
          {"lost", counts.lost}};
}

Json JsonOf(const std::vector<Interruption>& interruptions) {
  Json json = Json::array();
  for (const Interruption& gap : interruptions) {
    json.push_back({{"shard", gap.shard ? Json(*gap.shard) : Json()},
                    {"reason", gap.reason},
                    {"start_seconds", gap.start},
                    {"seconds", gap.seconds},
                    {"recovered", gap.recovered},
                    {"worlds_remade", gap.worlds_remade},
                    {"worlds_resumed", gap.worlds_resumed},
                    {"requests_lost", gap.requests_lost}});
  }
  return json;
}

Json CostsAsJson(const Result& result) {
  Json json = {{"all", WorldCores(result)}};
  for (size_t i = 0; i < kCostParts.size(); ++i)
    json[kCostParts[i].name] = result.world_cores[i];
  return json;
}

Json JsonOf(const Result& result) {
  const Totals& total = result.total;
  const Sample mean = Sample::Of(total, 0);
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
          {"dropped_ticks", result.dropped_ticks},
          {"merged_ticks", total.merged_ticks},
          {"tick_lateness_ms", JsonOf(total.lateness)},
          {"command_to_frame_ms", JsonOf(total.latency)},
          {"query_to_answer_ms", JsonOf(total.query_latency)},
          {"generator_lateness_ms", JsonOf(total.own_lateness)},
          {"commands", JsonOf(result.commands)},
          {"queries", JsonOf(result.queries)},
          {"recorded_subscriptions", result.subscriptions},
          {"replays_restarted", result.replays_restarted},
          {"interruptions", JsonOf(result.interruptions)},
          {"frames", total.frames},
          {"bytes_per_second", mean.bytes_per_second},
          {"events", result.events},
          {"missing_events", result.missing_events},
          {"world_cores", CostsAsJson(result)},
          {"daemon_cores", mean.daemon_cores},
          {"daemon_resident_bytes", result.resident_bytes},
          {"generator_cores", mean.own_cores}};
}

}  // namespace

std::string ReportAsJson(const Report& report) {
  Json json = JsonOf(report.result);
  json["subscribers"] = report.plan.subscribers;
  json["rate"] = report.plan.commands_per_second;
  if (const std::optional<Recording>& recording = report.plan.recording) {
    json["recording"] = {{"seconds", recording->seconds},
                         {"commands", recording->commands},
                         {"queries", recording->queries},
                         {"subscribers", recording->subscribers}};
  }
  if (report.plan.searching)
    json["capacity"] = report.result.passed() ? report.result.worlds : 0;
  for (const Result& trial : report.trials)
    json["trials"].push_back(JsonOf(trial));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace physd::physctl::load
