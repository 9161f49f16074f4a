#include "server/transport/rpc/peers.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "server/transport/access/sockets.h"

namespace physd::rpc {

namespace {

constexpr absl::string_view kDescriptorScheme = "fd:";

}  // namespace

std::string ConnectionKey(int socket, bool is_unix_socket) {
  return is_unix_socket ? absl::StrCat(kDescriptorScheme, socket)
                        : access::PeerAddress(socket);
}

std::string ConnectionKey(const std::string& peer) {
  return absl::StrReplaceAll(
      peer,
      {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", "["}, {"%5D", "]"}, {"%25", "%"}});
}

std::string AddressOfPeer(const std::string& peer) {
  absl::string_view number = peer;
  int socket = 0;
  return absl::ConsumePrefix(&number, kDescriptorScheme) &&
                 absl::SimpleAtoi(number, &socket)
             ? access::PeerAddress(socket)
             : ConnectionKey(peer);
}

}  // namespace physd::rpc
