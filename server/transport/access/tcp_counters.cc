#include "server/transport/access/tcp_counters.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

namespace physd::access {

int64_t NetBytesReceived(int socket) {
  tcp_info info = {};
  socklen_t size = sizeof info;
  getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return static_cast<int64_t>(info.tcpi_bytes_received - info.tcpi_bytes_acked);
}

}  // namespace physd::access
