#include "server/hosting/world_streams.h"

#include <utility>

#include "physd/v1/frame.pb.h"
#include "server/scheduling/clock.h"
#include "server/streaming/packets.h"

namespace physd::server {

void WorldStreams::Subscribe(const SubscriptionRequest& request,
                             const absl::Status& open) {
  Outbox& outbox = request.subscription->outbox();
  if (absl::IsNotFound(open)) {
    // It was deleted just now, so its first frame is its last.
    v1::Frame frame;
    publisher_.WriteHeader(&frame);
    frame.set_subscription(request.id);
    if (!request.cursor) frame.set_whole(v1::WHOLE_REASON_FIRST);
    return outbox.Push(PackFrame(frame.SerializeAsString()), Clock::now());
  }
  if (!open.ok()) return outbox.End(open);
  world_.PublishEdits();
  publisher_.Add(request);
  publisher_.CatchUp();
  recorder_.Continue(/*may_wait=*/true);
}

void WorldStreams::Record(std::shared_ptr<Subscription> subscription,
                          const absl::Status& open) {
  if (!open.ok()) return subscription->outbox().End(open);
  world_.PublishEdits();
  recorder_.Add(std::move(subscription));
}

void WorldStreams::Unsubscribe(const Outbox& outbox,
                               std::optional<uint64_t> id) {
  publisher_.Remove(outbox, id);
  recorder_.Continue(/*may_wait=*/true);
}

void WorldStreams::CatchUp() {
  world_.PublishEdits();
  publisher_.CatchUp();
  recorder_.Continue(/*may_wait=*/false);
}

void WorldStreams::Flush() {
  publisher_.EmitHeld();
  recorder_.Continue(/*may_wait=*/false);
}

}  // namespace physd::server
