#ifndef PHYSD_SERVER_TRANSPORT_HTTP_SERVER_H_
#define PHYSD_SERVER_TRANSPORT_HTTP_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/transport/access/endpoint.h"
#include "server/transport/access/tls.h"
#include "server/transport/http/routes.h"

namespace physd::http {

// Speaks HTTP/1.1 for some routes, on a thread of its own.
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      Routes routes, const access::Endpoint& endpoint, const access::Tls& tls);

  // Closes the connections, and waits for their calls to end.
  virtual ~Server() = default;

  // With the port that was picked.
  virtual const access::Endpoint& endpoint() const = 0;
  // For new connections. It must have passed its Check.
  virtual void Renew(const access::Tls& tls) = 0;
};

}  // namespace physd::http

#endif  // PHYSD_SERVER_TRANSPORT_HTTP_SERVER_H_
