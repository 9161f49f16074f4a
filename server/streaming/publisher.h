#ifndef PHYSD_SERVER_STREAMING_PUBLISHER_H_
#define PHYSD_SERVER_STREAMING_PUBLISHER_H_

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "server/streaming/subscriber_group.h"

namespace physd::server {

struct SubscriptionRequest {
  std::shared_ptr<Subscription> seat;
  // With no worlds or cursors.
  std::shared_ptr<const v1::WatchWorldsRequest> options;
  std::optional<v1::Cursor> cursor;
};

// Sends one world's frames to its subscribers. Whenever it is called, it must
// have been given every change to the model, and `header` must be current.
// The methods are those of its channels.
class Publisher {
 public:
  Publisher(const server::Model& model, const v1::Frame& header,
            MemoryBudget& memory)
      : source_{model, header, memory} {}

  // The header's sequence for the world's next change.
  uint64_t NextSequence() {
    source_.header_claimed = false;
    return ++source_.last_sequence;
  }

  bool empty() const { return channels_.empty(); }
  int subscriber_count() const;
  uint64_t encoded_frames() const { return source_.encoded_frames; }

  // It replaces any other of its outbox.
  void Add(SubscriptionRequest subscription);
  void Remove(const Outbox& outbox);
  void Publish(const SharedChanges& changes, bool may_wait, Time deadline);
  void EmitHeld();
  void CatchUp();
  void Restart();
  void Close(const absl::Status& status);

 private:
  void DropDeserted();

  Source source_;
  // By their serialised options.
  std::map<std::string, SubscriberGroup> channels_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_PUBLISHER_H_
