#ifndef PHYSD_SERVER_STREAMING_HELD_REPLIES_H_
#define PHYSD_SERVER_STREAMING_HELD_REPLIES_H_

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "server/scheduling/clock.h"
#include "server/streaming/outbox.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// A reply to a batch waits in its outbox for the world's next frame, so that
// the two share a message. This sends those whose stream gets no such frame.
class HeldReplies final : public WorldObserver {
 public:
  void Add(const std::shared_ptr<Outbox>& outbox) {
    if (outboxes_.empty() || outboxes_.back() != outbox)
      outboxes_.push_back(outbox);
  }

  void OnChanges(const Publication& publication) override {
    Flush(publication.deadline);
  }
  void OnReplaced() override { Flush(Clock::now()); }
  void OnClose(const absl::Status& /*reason*/) override { Flush(Clock::now()); }

 private:
  void Flush(Time deadline) {
    for (const std::shared_ptr<Outbox>& outbox : outboxes_)
      outbox->Push({}, deadline);
    outboxes_.clear();
  }

  std::vector<std::shared_ptr<Outbox>> outboxes_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_HELD_REPLIES_H_
