#include "server/transport/access/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"

namespace physd::access {

namespace {

constexpr int kAcceptRetryMilliseconds = 100;

void SetOption(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

// The port is at the same place in the addresses of both families.
in_port_t& PortOf(sockaddr* address) {
  return reinterpret_cast<sockaddr_in*>(address)->sin_port;
}

// Returns the socket, or -1 with errno set. Port 0 is replaced by the one that
// the kernel picks.
int ListenAt(addrinfo& address, uint16_t& port) {
  const int listening =
      socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (listening < 0) return -1;
  SetOption(listening, SOL_SOCKET, SO_REUSEADDR, 1);
  // Connections inherit it.
  SetOption(listening, IPPROTO_TCP, TCP_NODELAY, 1);
  if (address.ai_family == AF_INET6)
    SetOption(listening, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  PortOf(address.ai_addr) = htons(port);
  if (bind(listening, address.ai_addr, address.ai_addrlen) == 0 &&
      listen(listening, SOMAXCONN) == 0 &&
      getsockname(listening, address.ai_addr, &address.ai_addrlen) == 0) {
    port = ntohs(PortOf(address.ai_addr));
    return listening;
  }
  const int error = errno;
  close(listening);
  errno = error;
  return -1;
}

std::string ReasonNotToListen(int error) {
  if (error == EADDRINUSE) return "the port is taken";
  if (error == EADDRNOTAVAIL)
    return "the host is not an address of this machine";
  return std::generic_category().message(error);
}

}  // namespace

Listener::Listener(Endpoint endpoint)
    : endpoint_(std::move(endpoint)),
      descriptors_{{eventfd(0, EFD_CLOEXEC), POLLIN}} {}

Listener::~Listener() {
  eventfd_write(descriptors_.front().fd, 1);
  if (thread_.joinable()) thread_.join();
  file_.reset();
  for (const pollfd& descriptor : descriptors_) close(descriptor.fd);
}

absl::StatusOr<std::unique_ptr<Listener>> Listener::Bind(
    const Endpoint& endpoint) {
  std::unique_ptr<Listener> listener(new Listener(endpoint));
  const absl::Status status =
      endpoint.IsUnixSocket() ? listener->BindPath() : listener->BindPort();
  if (status.ok()) return listener;
  return absl::UnavailableError(absl::StrCat("cannot listen on ",
                                             server::Quote(endpoint.Text()),
                                             ": ", status.message()));
}

absl::Status Listener::BindPath() {
  const int listening =
      socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (listening < 0) return absl::UnavailableError(ReasonNotToListen(errno));
  descriptors_.push_back({listening, POLLIN});
  return file_.emplace().Listen(listening, endpoint_);
}

absl::Status Listener::BindPort() {
  const bool everywhere = endpoint_.host == "0.0.0.0" || endpoint_.host == "::";
  int error = BindAddresses(everywhere ? "::" : endpoint_.host.c_str());
  // The kernel has no IPv6.
  if (everywhere && error == EAFNOSUPPORT) error = BindAddresses("0.0.0.0");
  return error == 0 ? absl::OkStatus()
                    : absl::UnavailableError(ReasonNotToListen(error));
}

// A name may have an address that this machine lacks, or one address twice, so
// it is enough that the first which it has can be bound.
int Listener::BindAddresses(const char* host) {
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* addresses = nullptr;
  if (getaddrinfo(host, nullptr, &hints, &addresses) != 0) return EADDRNOTAVAIL;
  int error = 0;
  for (addrinfo* address = addresses; address != nullptr;
       address = address->ai_next) {
    const int listening = ListenAt(*address, endpoint_.port);
    if (listening >= 0) descriptors_.push_back({listening, POLLIN});
    error = descriptors_.size() > 1 ? 0 : errno;
    if (error == EADDRINUSE) break;
  }
  freeaddrinfo(addresses);
  return error;
}

void Listener::Start(Take take, std::function<void(const std::string&)> warn) {
  thread_ = std::thread([this, take = std::move(take), warn = std::move(warn)] {
    while (descriptors_.front().revents == 0) {
      const int error = AcceptFromEach(take);
      if (error_.exchange(error) == 0 && error != 0)
        warn(std::string(Check().message()));
      // A connection that cannot be accepted keeps its socket readable.
      error == 0 ? poll(descriptors_.data(), descriptors_.size(), -1)
                 : poll(descriptors_.data(), 1, kAcceptRetryMilliseconds);
    }
  });
}

int Listener::AcceptFromEach(const Take& take) {
  for (const pollfd& listening : std::span(descriptors_).subspan(1)) {
    const int connected =
        accept4(listening.fd, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (connected >= 0) {
      take(connected);
    } else if (errno != EAGAIN && errno != ECONNABORTED) {
      return errno;
    }
  }
  return 0;
}

absl::Status Listener::Check() const {
  const int error = error_;
  if (error == 0) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("cannot accept connections on ", endpoint_.Text(), ": ",
                   std::generic_category().message(error)));
}

}  // namespace physd::access
