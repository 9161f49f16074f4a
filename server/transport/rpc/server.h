#ifndef PHYSD_SERVER_TRANSPORT_RPC_SERVER_H_
#define PHYSD_SERVER_TRANSPORT_RPC_SERVER_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "server/transport/access/endpoint.h"
#include "server/transport/access/tls.h"
#include "server/transport/gate/gate.h"

namespace physd::rpc {

// Serves a gate's host over gRPC, with health checks and reflection.
class Server {
 public:
  // TLS is for TCP. A Unix socket has its file's permissions instead.
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      gate::Gate& gate, const std::vector<access::Endpoint>& endpoints,
      const access::Tls& tls = {});

  // Closes the host, and waits for calls to end. A stream whose reader does not
  // take its last message within a second is cut off.
  virtual ~Server() = default;

  // With the ports that were picked.
  virtual std::vector<access::Endpoint> endpoints() const = 0;
  // For new connections. The server must have started with TLS.
  virtual void Renew(const access::Tls& tls) = 0;
  // UNAVAILABLE while it cannot accept connections, or if the threads that poll
  // them have not answered an earlier check for ten seconds.
  virtual absl::Status CheckAlive() = 0;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_SERVER_H_
