#include "server/runtime/publisher.h"

#include <string>
#include <utility>

#include "server/scene/frames.h"

namespace physd::runtime {

void Publisher::Add(Subscription subscription) {
  subscribers_.push_back({std::move(subscription)});
}

void Publisher::Publish(scene::Changes& changes, Time deadline) {
  // Without and with velocities.
  std::array<Packets, 2> encoded;
  std::vector<Subscriber*> late;
  for (Subscriber& subscriber : subscribers_) {
    if (subscriber.behind() || !subscriber.feed->HasRoom(subscriber.seat)) {
      late.push_back(&subscriber);
      continue;
    }
    Packets& packets = encoded[subscriber.velocities ? 1 : 0];
    if (packets.empty())
      packets = EncodeChanges(changes, subscriber.velocities);
    subscriber.feed->Push(packets, deadline);
  }
  if (!late.empty()) changes.NoteSleepers(model_.world());
  for (Subscriber* subscriber : late) Owe(*subscriber, changes);
}

void Publisher::CatchUp() {
  std::erase_if(subscribers_, [](const Subscriber& subscriber) {
    return subscriber.feed->ended();
  });
  WholeFrames whole_frames;
  for (Subscriber& subscriber : subscribers_) {
    if (subscriber.behind() && subscriber.feed->HasRoom(subscriber.seat)) {
      SendOwed(subscriber, whole_frames);
    }
  }
}

void Publisher::Close(const absl::Status& status) {
  WholeFrames whole_frames;
  for (Subscriber& subscriber : std::exchange(subscribers_, {})) {
    if (status.ok()) {
      SendOwed(subscriber, whole_frames);
      subscriber.feed->Leave();
    } else {
      subscriber.feed->End(status);
    }
  }
}

void Publisher::Owe(Subscriber& subscriber, const scene::Changes& changes) {
  if (subscriber.whole != v1::WHOLE_REASON_UNSPECIFIED) return;
  if (!subscriber.owed) subscriber.owed = std::make_unique<scene::Changes>();
  // One frame alone is never too much, or a large world's reader could not skip
  // even one without losing events.
  if (subscriber.owed->size() > subscriber.feed->most_owed()) {
    subscriber.owed.reset();
    subscriber.whole = v1::WHOLE_REASON_LAGGED;
  } else {
    subscriber.owed->Merge(changes);
  }
}

void Publisher::SendOwed(Subscriber& subscriber, WholeFrames& whole_frames) {
  const v1::WholeReason reason =
      std::exchange(subscriber.whole, v1::WHOLE_REASON_UNSPECIFIED);
  const std::unique_ptr<scene::Changes> owed = std::move(subscriber.owed);
  if (reason == v1::WHOLE_REASON_UNSPECIFIED) {
    const scene::Changes nothing;
    subscriber.feed->Push(
        EncodeChanges(owed ? *owed : nothing, subscriber.velocities),
        Clock::now());
    return;
  }
  Packets& packets = whole_frames[reason];
  if (packets.empty()) packets = EncodeWholeWorld(reason);
  subscriber.feed->Push(packets, Clock::now());
}

Packets Publisher::EncodeChanges(const scene::Changes& changes,
                                 bool velocities) const {
  google::protobuf::Arena arena;
  auto* frame = google::protobuf::Arena::CreateMessage<v1::Frame>(&arena);
  frame->MergeFrom(header_);
  scene::WriteChanges(model_, changes, velocities, frame);
  return Pack(frame->SerializeAsString());
}

Packets Publisher::EncodeWholeWorld(v1::WholeReason reason) const {
  v1::Frame header = header_;
  header.set_whole(reason);
  std::string frame = header.SerializeAsString();
  scene::AppendWholeWorld(model_, frame);
  return Pack(frame);
}

}  // namespace physd::runtime
