#ifndef PHYSD_SERVER_RPC_SERVER_H_
#define PHYSD_SERVER_RPC_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/access/endpoint.h"
#include "server/access/tls.h"
#include "server/access/tokens.h"
#include "server/rpc/relay.h"

namespace physd::runtime {
class Host;
}  // namespace physd::runtime

namespace physd::rpc {

// Serves a host over gRPC, with health checks and reflection.
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      runtime::Host& host, const access::Tokens& tokens,
      const access::Endpoint& endpoint, const access::Tls& tls = {});

  // Closes the host, and waits for calls to end. A stream whose reader does not
  // take its last message within a second is cut off.
  virtual ~Server() = default;

  // With the port that was picked.
  virtual const access::Endpoint& endpoint() const = 0;
  // It needs a token as any other does, but no certificate.
  virtual std::shared_ptr<Relay> StartRelay(const Relay::Request& request) = 0;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_RPC_SERVER_H_
