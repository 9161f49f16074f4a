#include "server/transport/access/byte_counters.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <climits>
#include <utility>

namespace physd::access {

int64_t NetBytesReceived(int tcp_socket) {
  tcp_info info = {};
  socklen_t size = sizeof info;
  getsockopt(tcp_socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return static_cast<int64_t>(info.tcpi_bytes_received - info.tcpi_bytes_acked);
}

// A Unix socket has no counters, but each read lowers its peek offset by the
// bytes that it took, as socket(7) describes.
int64_t UnixReadCounter::Take() {
  int offset = last_offset_;
  socklen_t size = sizeof offset;
  getsockopt(socket_, SOL_SOCKET, SO_PEEK_OFF, &offset, &size);
  // Once the socket has closed, its number may be another's, which has -1.
  if (offset < 0) return 0;
  const int64_t count = std::exchange(last_offset_, offset) - offset;
  // Reads between the two system calls go uncounted, so this must be rare.
  if (offset < INT_MAX / 2) Restart();
  return count;
}

void UnixReadCounter::Restart() {
  last_offset_ = INT_MAX;
  setsockopt(socket_, SOL_SOCKET, SO_PEEK_OFF, &last_offset_,
             sizeof last_offset_);
}

}  // namespace physd::access
