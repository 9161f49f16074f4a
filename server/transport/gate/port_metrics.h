#ifndef PHYSD_SERVER_TRANSPORT_GATE_PORT_METRICS_H_
#define PHYSD_SERVER_TRANSPORT_GATE_PORT_METRICS_H_

#include <array>
#include <atomic>
#include <string>
#include <string_view>

#include "prometheus/counter.h"
#include "prometheus/gauge.h"
#include "prometheus/registry.h"
#include "server/scheduling/call.h"
#include "server/scheduling/clock.h"

namespace physd::gate {

// Shows the operator what the two ports hold and turn away. Thread-safe.
class PortMetrics {
  prometheus::Registry registry_;

 public:
  enum Limit { kDescriptors, kWebCalls, kWebIdle, kUploads, kLimitCount };

  explicit PortMetrics(server::WarningLog log);

  // Counts it, and logs `what` at most once a minute for each limit.
  void CountRefusal(Limit limit, std::string_view what);
  // In Prometheus's text format.
  std::string Text() const;

  prometheus::Gauge& web_connections;

 private:
  struct Refusals {
    prometheus::Counter* count = nullptr;
    std::atomic<server::Time> quiet_until;
  };

  const server::WarningLog log_;
  std::array<Refusals, kLimitCount> refusals_;
};

}  // namespace physd::gate

#endif  // PHYSD_SERVER_TRANSPORT_GATE_PORT_METRICS_H_
