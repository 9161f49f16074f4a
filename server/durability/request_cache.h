#ifndef PHYSD_SERVER_DURABILITY_REQUEST_CACHE_H_
#define PHYSD_SERVER_DURABILITY_REQUEST_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "physd/v1/command.pb.h"
#include "server/durability/storage/stored.pb.h"
#include "server/scheduling/clock.h"

namespace physd::server {

// Remembers the responses to batches that had a request id, so that a retry
// does nothing twice. Only accepted batches count: a refusal changed nothing.
class RequestCache {
 public:
  static constexpr Seconds kWindow{30};

  // Calls `apply`, unless the request is a retry.
  absl::Status ApplyOnce(const v1::ApplyCommandsRequest& request,
                         v1::ApplyCommandsResponse& response, Time now,
                         absl::FunctionRef<absl::Status()> apply);
  void Remember(const v1::ApplyCommandsRequest& request,
                const v1::ApplyCommandsResponse& response, Time now);

  // Starts each one's window anew, for a world that no client could reach.
  void RestartWindows(Time now);
  size_t bytes() const { return bytes_; }

  void Save(storage::Checkpoint& checkpoint) const;
  void Load(const storage::Checkpoint& checkpoint, Time now);

 private:
  struct Receipt {
    uint64_t commands_hash;
    std::string response;
  };

  void Add(const std::string& id, Receipt receipt, Time now);
  void ForgetOld(Time now);

  absl::flat_hash_map<std::string, Receipt> requests_;
  std::deque<std::pair<Time, std::string>> ages_;
  size_t bytes_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_DURABILITY_REQUEST_CACHE_H_
