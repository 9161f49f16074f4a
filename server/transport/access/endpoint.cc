#include "server/transport/access/endpoint.h"

#include <arpa/inet.h>
#include <sys/un.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/errors.h"

namespace physd::access {

namespace {

constexpr absl::string_view kUnixScheme = "unix:";

absl::StatusOr<Endpoint> ParsePath(absl::string_view path) {
  constexpr size_t kLongestPath = sizeof(sockaddr_un::sun_path) - 1;
  // gRPC's other spelling of an absolute path.
  if (absl::StartsWith(path, "///")) path.remove_prefix(2);
  if (path.empty() || absl::StartsWith(path, "//"))
    return absl::InvalidArgumentError(
        "a socket's address must be unix:PATH, such as unix:/run/physd.sock");
  if (path.size() > kLongestPath)
    return absl::InvalidArgumentError(absl::StrCat(
        "a socket's path may have at most ", kLongestPath, " bytes, but has ",
        path.size(), "; a relative path may be shorter"));
  return Endpoint{.path = std::string(path)};
}

}  // namespace

absl::StatusOr<Endpoint> Endpoint::Parse(const std::string& text) {
  if (absl::string_view rest = text; absl::ConsumePrefix(&rest, kUnixScheme))
    return ParsePath(rest);
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  if (colon == 0 || colon == std::string::npos ||
      !absl::SimpleAtoi(text.substr(colon + 1), &port) || port > UINT16_MAX) {
    return absl::InvalidArgumentError(
        absl::StrCat("the address must be HOST:PORT or unix:PATH, but is ",
                     server::Quote(text)));
  }
  const bool bracketed = text.front() == '[' && text[colon - 1] == ']';
  return Endpoint{bracketed ? text.substr(1, colon - 2) : text.substr(0, colon),
                  static_cast<uint16_t>(port)};
}

bool Endpoint::IsLocal() const {
  if (IsUnixSocket()) return true;
  in_addr address = {};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1)
    return ntohl(address.s_addr) >> 24 == 127;
  return host == "::1" || absl::EqualsIgnoreCase(host, "localhost");
}

std::string Endpoint::Text() const {
  if (IsUnixSocket()) return absl::StrCat(kUnixScheme, path);
  return absl::StrCat(absl::StrContains(host, ':') ? "[" + host + "]" : host,
                      ":", port);
}

}  // namespace physd::access
