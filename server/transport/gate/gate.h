#ifndef PHYSD_SERVER_TRANSPORT_GATE_GATE_H_
#define PHYSD_SERVER_TRANSPORT_GATE_GATE_H_

#include <cstddef>
#include <functional>

#include "server/transport/access/tokens.h"
#include "server/transport/gate/port_metrics.h"
#include "server/transport/gate/uploads.h"

namespace physd::server {
class Host;
}  // namespace physd::server

namespace physd::gate {

// What the two ports share: the host, and the tokens and limits that stand
// before it. Thread-safe. It must outlive both ports.
class Gate {
 public:
  Gate(server::Host& host, const access::Tokens& tokens);

  server::Host& host() const { return host_; }
  const access::Tokens& tokens() const { return tokens_; }
  PortMetrics& metrics() { return metrics_; }
  Uploads& uploads() { return uploads_; }

  // Runs `work` now or, if a request of that size would take long to parse, on
  // one of the scheduler's threads.
  void WhenParsable(size_t bytes, std::function<void()> work) const;

 private:
  server::Host& host_;
  const access::Tokens& tokens_;
  PortMetrics metrics_;
  Uploads uploads_;
};

}  // namespace physd::gate

#endif  // PHYSD_SERVER_TRANSPORT_GATE_GATE_H_
