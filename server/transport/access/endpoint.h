#ifndef PHYSD_SERVER_TRANSPORT_ACCESS_ENDPOINT_H_
#define PHYSD_SERVER_TRANSPORT_ACCESS_ENDPOINT_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace physd::access {

// Where a server listens.
struct Endpoint {
  // HOST:PORT, with an IPv6 address in brackets, or unix:PATH. Port 0 picks a
  // free one.
  static absl::StatusOr<Endpoint> Parse(const std::string& text);

  bool IsUnixSocket() const { return !path.empty(); }
  // Whether only this machine can reach it.
  bool IsLocal() const;
  std::string Text() const;

  // Without brackets.
  std::string host;
  uint16_t port = 0;
  // Of a Unix socket, which has no host or port.
  std::string path;
  // Who may connect to the socket, besides the daemon's own user.
  std::optional<gid_t> group;
};

}  // namespace physd::access

#endif  // PHYSD_SERVER_TRANSPORT_ACCESS_ENDPOINT_H_
