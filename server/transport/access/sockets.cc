#include "server/transport/access/sockets.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace physd::access {

namespace {

std::string UnixPeerAddress(int socket) {
  ucred peer = {};
  socklen_t size = sizeof peer;
  getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  // A process in another container has no number here.
  return peer.pid == 0 ? "unix" : absl::StrCat("unix pid ", peer.pid);
}

}  // namespace

int64_t DescriptorLimit() {
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  return static_cast<int64_t>(std::min<rlim_t>(files.rlim_cur, INT32_MAX));
}

bool IsReserved(int descriptor) {
  constexpr int64_t kMostReserved = 64;
  const int64_t limit = DescriptorLimit();
  return descriptor >= limit - std::min(kMostReserved, limit / 4);
}

bool OnlyReservedDescriptorsAreFree() {
  const int lowest = eventfd(0, EFD_CLOEXEC);
  if (lowest < 0) return true;
  close(lowest);
  return IsReserved(lowest);
}

void SetUserTimeout(int socket, int milliseconds) {
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds,
             sizeof milliseconds);
}

std::string PeerAddress(int socket) {
  sockaddr_storage storage = {};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  getpeername(socket, address, &size);
  if (address->sa_family == AF_UNIX) return UnixPeerAddress(socket);
  std::array<char, NI_MAXHOST> host = {};
  std::array<char, NI_MAXSERV> port = {};
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  const absl::string_view name = host.data();
  // An IPv4 client of an IPv6 socket is ::ffff:127.0.0.1 or the like.
  if (absl::StrContains(name.substr(0, name.find('%')), '.'))
    return absl::StrCat(name.substr(name.rfind(':') + 1), ":", port.data());
  return absl::StrCat("[", name, "]:", port.data());
}

}  // namespace physd::access
