#ifndef PHYSD_SERVER_TRANSPORT_ACCESS_LISTENER_H_
#define PHYSD_SERVER_TRANSPORT_ACCESS_LISTENER_H_

#include <poll.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "server/transport/access/endpoint.h"

namespace physd::access {

// How many descriptors the process may have open.
int64_t DescriptorLimit();
// The last few descriptors are kept for probes and the data folder. The kernel
// gives out the lowest free number, so a new descriptor's number tells whether
// all the others are in use.
bool IsReserved(int descriptor);
bool OnlyReservedDescriptorsAreFree();

// Ends the connection if data stays unacknowledged for this long.
void SetUserTimeout(int socket, int milliseconds);

// Accepts a port's connections on a thread of its own, and tries again whenever
// that fails. gRPC's own listener stops for good at its first error.
class Listener {
 public:
  // Takes over a connected socket, which does not block.
  using Take = std::function<void(int)>;

  // Binds every address of the host. 0.0.0.0 and [::] both mean all addresses,
  // of IPv4 and of IPv6.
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

  // Each returns 0 or an errno.
  int BindAddresses(const char* host);
  int AcceptFromEach(const Take& take);

  Endpoint endpoint_;
  // An event that stops the thread, and then the sockets.
  std::vector<pollfd> descriptors_;
  std::atomic<int> error_ = 0;
  std::thread thread_;
};

}  // namespace physd::access

#endif  // PHYSD_SERVER_TRANSPORT_ACCESS_LISTENER_H_
