#include "server/streaming/open_streams.h"

#include <utility>

namespace physd::server {

void OpenStreams::Add(const std::shared_ptr<Outbox>& outbox) {
  std::unique_lock lock(mutex_);
  if (outboxes_.size() == outboxes_.capacity())
    std::erase_if(outboxes_, [](const auto& known) { return known.expired(); });
  outboxes_.push_back(outbox);
  const absl::Status reason = reason_;
  lock.unlock();
  if (!reason.ok()) outbox->End(reason);
}

void OpenStreams::EndAll(const absl::Status& reason) {
  std::unique_lock lock(mutex_);
  reason_ = reason;
  const auto outboxes = std::exchange(outboxes_, {});
  lock.unlock();
  for (const std::weak_ptr<Outbox>& weak : outboxes) {
    if (const std::shared_ptr<Outbox> outbox = weak.lock()) outbox->End(reason);
  }
}

}  // namespace physd::server
