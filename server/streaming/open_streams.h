#ifndef PHYSD_SERVER_STREAMING_OPEN_STREAMS_H_
#define PHYSD_SERVER_STREAMING_OPEN_STREAMS_H_

#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "server/streaming/outbox.h"

namespace physd::server {

// Knows every stream, so that all can be ended when the daemon stops. Their
// worlds may not get to it in time. Thread-safe.
class OpenStreams {
 public:
  // After EndAll, it ends the stream at once.
  void Add(const std::shared_ptr<Outbox>& outbox);
  void EndAll(const absl::Status& reason);

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<Outbox>> outboxes_;
  absl::Status reason_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_OPEN_STREAMS_H_
