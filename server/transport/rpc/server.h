#ifndef PHYSD_SERVER_TRANSPORT_RPC_SERVER_H_
#define PHYSD_SERVER_TRANSPORT_RPC_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/transport/access/endpoint.h"
#include "server/transport/access/tls.h"
#include "server/transport/access/tokens.h"
#include "server/transport/rpc/port_metrics.h"
#include "server/transport/rpc/relay.h"
#include "server/transport/rpc/uploads.h"

namespace physd::server {
class Host;
}  // namespace physd::server

namespace physd::rpc {

// Serves a host over gRPC, with health checks and reflection.
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      server::Host& host, const access::Tokens& tokens,
      const access::Endpoint& endpoint, const access::Tls& tls = {});

  // Closes the host, and waits for calls to end. A stream whose reader does not
  // take its last message within a second is cut off.
  virtual ~Server() = default;

  // With the port that was picked.
  virtual const access::Endpoint& endpoint() const = 0;
  // It needs a token as any other does, but no certificate.
  virtual std::shared_ptr<Relay> StartRelay(Relay::Request request) = 0;
  // For new connections. The server must have started with TLS.
  virtual void Renew(const access::Tls& tls) = 0;
  // UNAVAILABLE while the port cannot accept connections, or if the threads
  // that poll it have not answered an earlier check for ten seconds.
  virtual absl::Status CheckAlive() = 0;

  // The web port shares these.
  virtual PortMetrics& metrics() = 0;
  virtual Uploads& uploads() = 0;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_SERVER_H_
