#ifndef PHYSD_SERVER_TRANSPORT_ACCESS_LISTENER_H_
#define PHYSD_SERVER_TRANSPORT_ACCESS_LISTENER_H_

#include <poll.h>

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "server/transport/access/endpoint.h"
#include "server/transport/access/socket_file.h"

namespace physd::access {

// Accepts a port's connections on a thread of its own, and tries again whenever
// that fails. gRPC's own listener stops for good at its first error.
class Listener {
 public:
  // Takes over a connected socket, which does not block.
  using Take = std::function<void(int)>;

  // Binds a Unix socket, or every address of a host. 0.0.0.0 and [::] both mean
  // all addresses, of IPv4 and of IPv6.
  static absl::StatusOr<std::unique_ptr<Listener>> Bind(
      const Endpoint& endpoint);
  ~Listener();

  // `warn` is called when accepting begins to fail.
  void Start(Take take, std::function<void(const std::string&)> warn);

  // With the port that was picked.
  const Endpoint& endpoint() const { return endpoint_; }
  // UNAVAILABLE while accepting fails.
  absl::Status Check() const;

 private:
  explicit Listener(Endpoint endpoint);

  absl::Status BindPath();
  absl::Status BindPort();
  // Each returns 0 or an errno.
  int BindAddresses(const char* host);
  int AcceptFromEach(const Take& take);

  Endpoint endpoint_;
  std::optional<SocketFile> file_;
  // An event that stops the thread, and then the sockets.
  std::vector<pollfd> descriptors_;
  std::atomic<int> error_ = 0;
  std::thread thread_;
};

}  // namespace physd::access

#endif  // PHYSD_SERVER_TRANSPORT_ACCESS_LISTENER_H_
