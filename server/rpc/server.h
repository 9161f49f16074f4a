#ifndef PHYSD_SERVER_RPC_SERVER_H_
#define PHYSD_SERVER_RPC_SERVER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace physd::runtime {
class Host;
}  // namespace physd::runtime

namespace physd::rpc {

// Serves a host over gRPC, with health checks and reflection.
class Server {
 public:
  // `address` is HOST:PORT, where port 0 picks a free one.
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      runtime::Host& host, const std::string& address);

  // Closes the host, and waits for calls to end. A stream whose reader does not
  // take its last message within a second is cut off.
  virtual ~Server() = default;

  // With the port that was picked.
  virtual const std::string& address() const = 0;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_RPC_SERVER_H_
