#ifndef PHYSD_SERVER_HOSTING_WORLD_STREAMS_H_
#define PHYSD_SERVER_HOSTING_WORLD_STREAMS_H_

#include <array>
#include <memory>

#include "absl/status/status.h"
#include "physd/v1/query.pb.h"
#include "server/hosting/observed_world.h"
#include "server/scheduling/services.h"
#include "server/streaming/held_replies.h"
#include "server/streaming/outbox.h"
#include "server/streaming/publisher.h"
#include "server/streaming/recorder.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// The streams that follow one world: its subscribers and its recordings.
class WorldStreams {
 public:
  WorldStreams(ObservedWorld& world, Services& services)
      : world_(world),
        publisher_(world.simulation(), world.status(), world.meter(), services),
        recorder_(world.simulation(), publisher_, services.memory) {}

  std::array<WorldObserver*, 3> observers() {
    return {&publisher_, &recorder_, &replies_};
  }
  const Publisher& publisher() const { return publisher_; }
  bool empty() const { return publisher_.empty() && recorder_.empty(); }

  // `open` is as HostedWorld has it. These two may be called after it has
  // closed.
  void Subscribe(const SubscriptionRequest& request, const absl::Status& open);
  void Record(std::shared_ptr<Subscription> subscription,
              const absl::Status& open);
  // With no id, all of that stream's.
  void Unsubscribe(const Outbox& outbox, std::optional<uint64_t> id);

  // A stream that was full has room again, or has ended.
  void CatchUp();
  // No tick will follow soon, so it sends what was waiting for one.
  void Flush();

  void FlushWithNextFrame(const std::shared_ptr<Outbox>& outbox) {
    replies_.Add(outbox);
  }
  void RecordQuery(const v1::QueryWorldRequest& request) {
    recorder_.AddQuery(request);
  }

 private:
  ObservedWorld& world_;
  Publisher publisher_;
  Recorder recorder_;
  HeldReplies replies_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_WORLD_STREAMS_H_
