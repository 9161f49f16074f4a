#ifndef PHYSD_SERVER_TRANSPORT_ACCESS_ENDPOINT_H_
#define PHYSD_SERVER_TRANSPORT_ACCESS_ENDPOINT_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace physd::access {

// Where a server listens.
struct Endpoint {
  // HOST:PORT, with an IPv6 address in brackets. Port 0 picks a free one.
  static absl::StatusOr<Endpoint> Parse(const std::string& text);

  bool IsLoopback() const;
  std::string Text() const;

  // Without brackets.
  std::string host;
  uint16_t port = 0;
};

}  // namespace physd::access

#endif  // PHYSD_SERVER_TRANSPORT_ACCESS_ENDPOINT_H_
