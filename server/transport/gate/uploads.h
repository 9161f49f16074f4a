// Bounds the memory of requests, from their first byte until they are let go,
// over all calls and connections of both ports.
//
// gRPC tells nothing of a message until all of it has come. It buffers up to
// 4 GiB before it checks the size, and its ResourceQuota makes room by ending
// streams at random, starting with the oldest connection. So the daemon
// estimates what gRPC holds. The kernel counts the bytes that each connection
// has received. Those that have not come out as messages, less an allowance for
// HTTP/2 and TLS, are charged to the calls that are reading on that connection.
// When the total passes the budget, the largest is refused.
#ifndef PHYSD_SERVER_TRANSPORT_GATE_UPLOADS_H_
#define PHYSD_SERVER_TRANSPORT_GATE_UPLOADS_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "server/transport/gate/port_metrics.h"

namespace physd::server {
struct Capacity;
}  // namespace physd::server

namespace physd::gate {

class Upload;

// Thread-safe. It must outlive every Upload.
class Uploads {
 public:
  // A connection's bytes are charged to the first kind that is reading on it. A
  // single request is read only while it is being sent, but a stream always.
  enum class Kind { kRequest, kStream, kNoToken };
  // Ends a call. It is called with no lock held, and perhaps more than once.
  using Refuse = std::function<void(const absl::Status&)>;

  Uploads(const server::Capacity& capacity, PortMetrics& metrics);

  int64_t budget_bytes() const { return budget_bytes_; }

  // Follows a socket that gRPC is about to take over. Its calls will give
  // `key`, which no other open connection has.
  void AddConnection(int socket, std::string key, bool is_unix_socket);

 private:
  friend class Upload;
  struct Connection;
  using Refusals = std::vector<std::pair<Refuse, absl::Status>>;

  void Watch(const std::stop_token& stop);
  Refusals Sweep(std::unique_lock<std::mutex>& lock);
  // These need the mutex.
  void Charge(Connection& connection);
  Refusals ChooseRefusals();
  absl::Status CheckSize(Kind kind, int64_t bytes) const;
  absl::Status CheckTotal(int64_t bytes) const;

  const int64_t budget_bytes_;
  const int64_t request_bytes_;
  PortMetrics& metrics_;

  std::mutex mutex_;
  // Estimated and known.
  int64_t total_bytes_ = 0;
  // gRPC does not say when it closes a socket, so a connection is forgotten
  // when its number is used again.
  absl::flat_hash_map<int, std::shared_ptr<Connection>> by_socket_;
  absl::flat_hash_map<std::string, std::shared_ptr<Connection>> by_key_;
  // Those that have had a reader since the last sweep.
  std::vector<std::shared_ptr<Connection>> active_;
  std::condition_variable_any activated_;
  std::jthread watcher_;
};

// One call's requests.
class Upload {
 public:
  // For a caller that knows how many bytes it holds.
  explicit Upload(Uploads& uploads) : uploads_(uploads) {}
  // For a call of gRPC's, with the key of its connection.
  Upload(Uploads& uploads, const std::string& key, Uploads::Kind kind,
         Uploads::Refuse refuse);
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload();

  // Counts a request of this size in place of any before it, or is
  // RESOURCE_EXHAUSTED. Unless `more` may come, the call has done reading.
  absl::Status Hold(uint64_t size, bool more = false);
  void Release();
  // Takes the size of each response, and no lock.
  void CountSent(size_t bytes);

 private:
  friend class Uploads;

  // These need the mutex.
  void Set(int64_t& account, int64_t bytes);
  void Settle(int64_t bytes, bool more);
  void StopReading();

  Uploads& uploads_;
  const Uploads::Kind kind_ = Uploads::Kind::kRequest;
  const Uploads::Refuse refuse_;
  // While it is reading from a socket.
  std::shared_ptr<Uploads::Connection> connection_;
  std::list<Upload*>::iterator place_;
  // Its connection's count of bytes sent, where the kernel keeps none.
  std::shared_ptr<std::atomic<int64_t>> sent_;
  // What gRPC is estimated to hold for it, and what it has been given.
  int64_t arriving_ = 0;
  int64_t held_ = 0;
};

}  // namespace physd::gate

#endif  // PHYSD_SERVER_TRANSPORT_GATE_UPLOADS_H_
