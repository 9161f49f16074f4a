#include "clients/cpp/target.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/un.h>

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace physd::client {
namespace {

// The names for loopback in distributions' /etc/hosts.
constexpr const char* kLoopbackNames[] = {
    "localhost",     "localhost.localdomain",
    "localhost4",    "localhost4.localdomain4",
    "localhost6",    "localhost6.localdomain6",
    "ip6-localhost", "ip6-loopback"};

// What follows the scheme of "dns://SERVER/HOST:PORT", "dns:HOST:PORT" or
// "ipv4:HOST:PORT,HOST:PORT".
absl::string_view WithoutScheme(absl::string_view target) {
  for (const char* scheme : {"dns:", "ipv4:", "ipv6:"}) {
    if (!absl::ConsumePrefix(&target, scheme)) continue;
    if (absl::ConsumePrefix(&target, "//"))
      target.remove_prefix(std::min(target.find('/'), target.size()));
    return absl::StripPrefix(target, "/");
  }
  return target;
}

std::string HostOf(absl::string_view address) {
  if (absl::ConsumePrefix(&address, "[")) {
    address = address.substr(0, address.find_first_of("%]"));
  } else if (std::ranges::count(address, ':') == 1) {
    address = address.substr(0, address.find(':'));
  }
  return absl::AsciiStrToLower(absl::StripSuffix(address, "."));
}

// A connection to 0.0.0.0 or :: goes to this machine too.
bool IsLocalIpv4(in_addr_t address) {
  return ntohl(address) >> 24 == IN_LOOPBACKNET || address == INADDR_ANY;
}

bool IsLocalHost(const std::string& host) {
  // inet_aton also reads the short forms, such as 127.1.
  if (in_addr ipv4; inet_aton(host.c_str(), &ipv4) != 0)
    return IsLocalIpv4(ipv4.s_addr);
  if (in6_addr ipv6; inet_pton(AF_INET6, host.c_str(), &ipv6) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&ipv6) || IN6_IS_ADDR_UNSPECIFIED(&ipv6) ||
           (IN6_IS_ADDR_V4MAPPED(&ipv6) && IsLocalIpv4(ipv6.s6_addr32[3]));
  }
  // RFC 6761 keeps all of .localhost for loopback.
  return host.ends_with(".localhost") ||
         std::ranges::any_of(kLoopbackNames,
                             [&](const char* name) { return host == name; });
}

}  // namespace

absl::StatusOr<std::string> TargetOf(const ClientOptions& options) {
  constexpr size_t kLongestPath = sizeof(sockaddr_un::sun_path) - 1;
  absl::string_view path = options.server;
  if (!absl::ConsumePrefix(&path, "unix:")) return options.server;
  if (absl::StartsWith(path, "///")) path.remove_prefix(2);
  if (path.empty() || absl::StartsWith(path, "//"))
    return absl::InvalidArgumentError(
        "server: a socket's address must be unix:PATH");
  if (path.size() > kLongestPath)
    return absl::InvalidArgumentError(
        absl::StrCat("server: a socket's path may have at most ", kLongestPath,
                     " bytes, but has ", path.size()));
  if (options.tls)
    return absl::InvalidArgumentError("server: a Unix socket has no TLS");
  // gRPC reads it as a URI.
  return "unix:" +
         absl::StrReplaceAll(path, {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}});
}

bool IsLoopback(const std::string& target) {
  if (target.starts_with("unix:") || target.starts_with("unix-abstract:"))
    return true;
  const std::vector<absl::string_view> addresses =
      absl::StrSplit(WithoutScheme(target), ',');
  return std::ranges::all_of(addresses, IsLocalHost, HostOf);
}

}  // namespace physd::client
