#include "server/transport/gate/port_metrics.h"

#include <chrono>
#include <utility>

#include "prometheus/text_serializer.h"

namespace physd::gate {

PortMetrics::PortMetrics(server::WarningLog log)
    : web_connections(prometheus::BuildGauge()
                          .Name("physd_web_connections")
                          .Help("Open on the web port.")
                          .Register(registry_)
                          .Add({})),
      log_(std::move(log)) {
  constexpr std::array<const char*, kLimitCount> kNames = {
      "descriptors", "web_calls", "web_idle", "uploads"};
  auto& family = prometheus::BuildCounter()
                     .Name("physd_port_refusals_total")
                     .Help("Connections and calls that a port turned away.")
                     .Register(registry_);
  for (size_t i = 0; i < kNames.size(); ++i)
    refusals_[i].count = &family.Add({{"limit", kNames[i]}});
}

void PortMetrics::CountRefusal(Limit limit, std::string_view what) {
  Refusals& refusals = refusals_[limit];
  refusals.count->Increment();
  const server::Time now = server::Clock::now();
  server::Time until = refusals.quiet_until;
  if (now >= until && refusals.quiet_until.compare_exchange_strong(
                          until, now + std::chrono::minutes(1)))
    log_(std::string(what));
}

std::string PortMetrics::Text() const {
  return prometheus::TextSerializer().Serialize(registry_.Collect());
}

}  // namespace physd::gate
