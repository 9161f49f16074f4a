#include "server/transport/access/socket_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <system_error>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"

namespace physd::access {

namespace {

// Says what failed, and why by errno.
absl::Status SystemFailure(const char* what) {
  return absl::UnavailableError(
      absl::StrCat(what, ": ", std::generic_category().message(errno)));
}

// Endpoint::Parse has checked the length.
sockaddr_un AddressAt(const std::string& path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

// Daemons that start together take turns, or one would take the other's socket
// for a stale one before it listens. Any process may lock a shared folder such
// as /tmp, so the wait is bounded. Closing the descriptor ends the turn.
int LockFolderOf(const std::filesystem::path& path) {
  constexpr int kAttempts = 100;
  const int folder = open((path.parent_path() / ".").c_str(),
                          O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  for (int i = 0; i < kAttempts && flock(folder, LOCK_EX | LOCK_NB) != 0 &&
                  errno == EWOULDBLOCK;
       ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return folder;
}

// Returns 0 or an errno.
int TryToConnect(const std::string& path) {
  const int probe =
      socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  const absl::Cleanup close_probe = [probe] { close(probe); };
  const sockaddr_un address = AddressAt(path);
  return connect(probe, reinterpret_cast<const sockaddr*>(&address),
                 sizeof address) == 0
             ? 0
             : errno;
}

absl::Status RemoveStaleSocket(const std::string& path) {
  struct stat file = {};
  if (lstat(path.c_str(), &file) != 0) return absl::OkStatus();
  if (!S_ISSOCK(file.st_mode))
    return absl::UnavailableError("a file that is not a socket has that path");
  const int error = TryToConnect(path);
  if (error == EACCES)
    return absl::UnavailableError("another user's socket has that path");
  if (error != ECONNREFUSED && error != ENOENT)
    return absl::UnavailableError("another process is listening on it");
  if (unlink(path.c_str()) == 0 || errno == ENOENT) return absl::OkStatus();
  return SystemFailure("the stale socket cannot be removed");
}

absl::Status BindTo(int socket, const std::string& path) {
  const sockaddr_un address = AddressAt(path);
  if (bind(socket, reinterpret_cast<const sockaddr*>(&address),
           sizeof address) == 0)
    return absl::OkStatus();
  if (errno == ENOENT)
    return absl::UnavailableError("its folder does not exist");
  return SystemFailure("it cannot be made in its folder");
}

// Whatever the umask is.
absl::Status SetPermissions(const Endpoint& endpoint) {
  const char* path = endpoint.path.c_str();
  if (endpoint.group && lchown(path, -1, *endpoint.group) != 0)
    return SystemFailure(
        "it cannot be given to --socket-group, which the daemon must be in");
  if (chmod(path, endpoint.group ? 0660 : 0600) == 0) return absl::OkStatus();
  return SystemFailure("its permissions cannot be set");
}

}  // namespace

SocketFile::~SocketFile() {
  if (struct stat file = {}; made_ && lstat(path_.c_str(), &file) == 0 &&
                             file.st_dev == made_->st_dev &&
                             file.st_ino == made_->st_ino)
    unlink(path_.c_str());
}

absl::Status SocketFile::Listen(int socket, const Endpoint& endpoint) {
  path_ = endpoint.path;
  const absl::Cleanup unlock = [folder = LockFolderOf(path_)] {
    close(folder);
  };
  PHYSD_RETURN_IF_ERROR(RemoveStaleSocket(path_));
  PHYSD_RETURN_IF_ERROR(BindTo(socket, path_));
  lstat(path_.c_str(), &made_.emplace());
  // Nobody can connect until it listens.
  PHYSD_RETURN_IF_ERROR(SetPermissions(endpoint));
  if (listen(socket, SOMAXCONN) == 0) return absl::OkStatus();
  return SystemFailure("it cannot take connections");
}

}  // namespace physd::access
