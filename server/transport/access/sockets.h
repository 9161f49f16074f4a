// What both ports ask of the kernel about their connections.
#ifndef PHYSD_SERVER_TRANSPORT_ACCESS_SOCKETS_H_
#define PHYSD_SERVER_TRANSPORT_ACCESS_SOCKETS_H_

#include <cstdint>
#include <string>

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

// Who is at the other end: "127.0.0.1:50312", "[::1]:50312" or "unix pid 4711".
std::string PeerAddress(int socket);

}  // namespace physd::access

#endif  // PHYSD_SERVER_TRANSPORT_ACCESS_SOCKETS_H_
