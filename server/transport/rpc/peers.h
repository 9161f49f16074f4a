// gRPC tells of a call's connection only by a name for its peer, such as
// ipv4:127.0.0.1:50312 or ipv6:%5B::1%5D:50312. The peers of a Unix socket have
// no address, so those connections are added in a way that names them fd:17.
#ifndef PHYSD_SERVER_TRANSPORT_RPC_PEERS_H_
#define PHYSD_SERVER_TRANSPORT_RPC_PEERS_H_

#include <string>

namespace physd::rpc {

// Tells a connection from all other open ones. The second takes gRPC's name for
// a call's peer, and gives the same key as the first does for its socket.
std::string ConnectionKey(int socket, bool is_unix_socket);
std::string ConnectionKey(const std::string& peer);

// As access::PeerAddress, from gRPC's name.
std::string AddressOfPeer(const std::string& peer);

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_PEERS_H_
