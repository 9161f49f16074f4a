#include "server/transport/access/endpoint.h"

#include <arpa/inet.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"

namespace physd::access {

absl::StatusOr<Endpoint> Endpoint::Parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  if (colon == 0 || colon == std::string::npos ||
      !absl::SimpleAtoi(text.substr(colon + 1), &port) || port > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the address must be HOST:PORT, but is ", server::Quote(text)));
  }
  const bool bracketed = text.front() == '[' && text[colon - 1] == ']';
  return Endpoint{bracketed ? text.substr(1, colon - 2) : text.substr(0, colon),
                  static_cast<uint16_t>(port)};
}

bool Endpoint::IsLoopback() const {
  in_addr address = {};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1)
    return ntohl(address.s_addr) >> 24 == 127;
  return host == "::1" || absl::EqualsIgnoreCase(host, "localhost");
}

std::string Endpoint::Text() const {
  return absl::StrCat(absl::StrContains(host, ':') ? "[" + host + "]" : host,
                      ":", port);
}

}  // namespace physd::access
