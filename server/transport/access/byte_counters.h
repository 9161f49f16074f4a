// The kernel's counts of a socket's traffic, for a socket that gRPC reads.
#ifndef PHYSD_SERVER_TRANSPORT_ACCESS_BYTE_COUNTERS_H_
#define PHYSD_SERVER_TRANSPORT_ACCESS_BYTE_COUNTERS_H_

#include <cstdint>

namespace physd::access {

// The bytes received less the bytes sent.
int64_t NetBytesReceived(int tcp_socket);

// Counts the bytes that are read from a Unix socket, whose reader must never
// peek.
class UnixReadCounter {
 public:
  explicit UnixReadCounter(int socket) : socket_(socket) { Restart(); }

  // Since the last call. It may fall short of a count of over 1 GiB.
  int64_t Take();

 private:
  void Restart();

  const int socket_;
  int last_offset_ = 0;
};

}  // namespace physd::access

#endif  // PHYSD_SERVER_TRANSPORT_ACCESS_BYTE_COUNTERS_H_
