#ifndef PHYSD_SERVER_TRANSPORT_ACCESS_SOCKET_FILE_H_
#define PHYSD_SERVER_TRANSPORT_ACCESS_SOCKET_FILE_H_

#include <sys/stat.h>

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "server/transport/access/endpoint.h"

namespace physd::access {

// The file of a Unix socket that the daemon listens on.
class SocketFile {
 public:
  SocketFile() = default;
  SocketFile(const SocketFile&) = delete;
  SocketFile& operator=(const SocketFile&) = delete;
  // Removes the file, unless another has taken its place. The socket must still
  // be listening, so that a daemon that is starting does not replace it first.
  ~SocketFile();

  // Makes `socket` listen at the endpoint's path. It replaces a socket on which
  // nothing listens, as a crash leaves, and no other file.
  absl::Status Listen(int socket, const Endpoint& endpoint);

 private:
  std::string path_;
  // Of the file, once it has been made.
  std::optional<struct stat> made_;
};

}  // namespace physd::access

#endif  // PHYSD_SERVER_TRANSPORT_ACCESS_SOCKET_FILE_H_
