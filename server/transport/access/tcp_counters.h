#ifndef PHYSD_SERVER_TRANSPORT_ACCESS_TCP_COUNTERS_H_
#define PHYSD_SERVER_TRANSPORT_ACCESS_TCP_COUNTERS_H_

#include <cstdint>

namespace physd::access {

// The bytes received less the bytes sent. What a client sends in answer to the
// daemon, such as window updates, is smaller than what it answers.
int64_t NetBytesReceived(int socket);

}  // namespace physd::access

#endif  // PHYSD_SERVER_TRANSPORT_ACCESS_TCP_COUNTERS_H_
