#include "server/streaming/subscriber_group.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "server/frames/frame_encoder.h"
#include "server/frames/frame_length.h"
#include "server/sim/footprint.h"

namespace physd::server {

SubscriberGroup::SubscriberGroup(FrameSource& source,
                                 const v1::WatchWorldsRequest& options)
    : source_(source),
      options_(options),
      format_{options.include_velocities(),
              options.has_precision() ? std::optional(options.precision())
                                      : std::nullopt},
      meter_(std::make_shared<CostMeter>(source.meter)) {
  Restart();
}

void SubscriberGroup::Restart() {
  if (options_.has_interest())
    filter_.emplace(source_.model, options_.interest());
  held_ = {};
  last_period_ = source_.status.tick / std::max(options_.every(), 1U);
  log_ = ResumeLog(source_.ClaimSequence());
  NoteHeaderSent();
  for (Subscriber& subscriber : subscribers_) {
    subscriber.owed.reset();
    if (subscriber.whole != v1::WHOLE_REASON_FIRST)
      subscriber.whole = v1::WHOLE_REASON_RESTORED;
  }
}

void SubscriberGroup::ForEachSubscription(
    absl::FunctionRef<void(const Subscription&)> visit) const {
  for (const Subscriber& subscriber : subscribers_)
    visit(*subscriber.subscription);
}

double SubscriberGroup::load() const {
  return meter_->of(Activity::kPublish) / Seconds(Clock::now() - made_);
}

void SubscriberGroup::Describe(v1::SubscriberCost* message) const {
  constexpr int kMostShownIds = 10;
  message->set_peer(subscribers_.front().subscription->outbox().peer());
  message->set_count(static_cast<int>(subscribers_.size()));
  *message->mutable_options() = options_;
  if (options_.interest().bodies_size() > kMostShownIds)
    message->mutable_options()->mutable_interest()->mutable_bodies()->Truncate(
        kMostShownIds);
  message->set_load(load());
  message->set_bytes_per_second(static_cast<double>(encoded_bytes_) /
                                Seconds(Clock::now() - made_).count());
}

void SubscriberGroup::Add(std::shared_ptr<Subscription> subscription,
                          const std::optional<v1::Cursor>& cursor) {
  EmitHeld(Clock::now());
  deserted_since_ = kNever;
  Subscriber& subscriber =
      subscribers_.emplace_back(Subscriber{std::move(subscription)});
  source_.CountSubscribers(1);
  if (!cursor) return;
  if (cursor->epoch() == source_.status.epoch)
    subscriber.owed = log_.Since(cursor->sequence());
  subscriber.whole =
      subscriber.owed ? v1::WHOLE_REASON_UNSPECIFIED : v1::WHOLE_REASON_EXPIRED;
}

template <typename Predicate>
void SubscriberGroup::RemoveIf(Predicate goes) {
  const size_t gone = std::erase_if(subscribers_, goes);
  if (gone == 0) return;
  source_.CountSubscribers(-static_cast<int>(gone));
  if (subscribers_.empty()) deserted_since_ = Clock::now();
}

void SubscriberGroup::Remove(const Outbox& outbox) {
  RemoveIf([&](const Subscriber& subscriber) {
    return &subscriber.subscription->outbox() == &outbox;
  });
}

void SubscriberGroup::Publish(const SharedChanges& changes,
                              const std::shared_ptr<TickChanges>& tick,
                              bool may_wait, Time deadline) {
  const SharedChanges seen =
      filter_ ? std::make_shared<const Changes>(filter_->Follow(tick))
              : changes;
  const uint64_t period = source_.status.tick / std::max(options_.every(), 1U);
  const bool waits = std::exchange(last_period_, period) == period &&
                     may_wait && !RunStateIsNews();
  // With no changes at all, it is the header that is news.
  const bool header_is_news = changes->empty() || RunStateIsNews() ||
                              dropped_ticks_ != source_.status.dropped_ticks;
  if (waits || !held_.empty()) {
    held_.Merge(*seen);
    if (!waits) EmitHeld(deadline);
  } else if (!seen->empty() || header_is_news) {
    Emit(seen, deadline);
  }
}

bool SubscriberGroup::RunStateIsNews() const {
  const WorldStatus& status = source_.status;
  return run_state_ !=
         std::tie(status.paused, status.overrunning, status.stop_reason);
}

void SubscriberGroup::NoteHeaderSent() {
  const WorldStatus& status = source_.status;
  run_state_ = std::tie(status.paused, status.overrunning, status.stop_reason);
  dropped_ticks_ = status.dropped_ticks;
}

void SubscriberGroup::EmitHeld(Time deadline) {
  if (!held_.empty())
    Emit(std::make_shared<const Changes>(std::exchange(held_, {})), deadline);
}

void SubscriberGroup::Emit(const SharedChanges& changes, Time deadline) {
  Log(changes);
  NoteHeaderSent();
  std::optional<Encoded> frame;
  for (Subscriber& subscriber : subscribers_) {
    if (subscriber.behind() || !subscriber.subscription->HasRoom()) {
      Owe(subscriber, *changes);
      continue;
    }
    if (!frame) frame = EncodeChanges(*changes);
    Send(*frame, subscriber.subscription->outbox(), deadline);
  }
}

void SubscriberGroup::Send(const Encoded& frame, Outbox& outbox,
                           Time deadline) {
  frame.ok() ? outbox.Push(*frame, deadline) : outbox.End(frame.status());
}

uint64_t SubscriberGroup::PresentSequence() {
  if (log_.last_sequence() < source_.sequence)
    Log(std::make_shared<const Changes>());
  return log_.last_sequence();
}

void SubscriberGroup::Log(const SharedChanges& changes) {
  log_.Add(source_.ClaimSequence(), changes, source_.services.memory);
}

void SubscriberGroup::CatchUp() {
  RemoveIf([](const Subscriber& subscriber) {
    return subscriber.subscription->outbox().ended();
  });
  if (std::ranges::none_of(subscribers_, &Subscriber::behind)) return;
  const CostScope cost(*meter_, Activity::kPublish);
  EmitHeld(Clock::now());
  WholeFrames whole_frames;
  for (Subscriber& subscriber : subscribers_) {
    if (subscriber.behind() && subscriber.subscription->HasRoom())
      SendOwed(subscriber, whole_frames);
  }
}

void SubscriberGroup::Close(const absl::Status& status) {
  WholeFrames whole_frames;
  for (Subscriber& subscriber : std::exchange(subscribers_, {})) {
    if (status.ok()) {
      Owe(subscriber, held_);
      SendOwed(subscriber, whole_frames);
    } else {
      subscriber.subscription->outbox().End(status);
    }
  }
}

void SubscriberGroup::Owe(Subscriber& subscriber, const Changes& changes) {
  if (subscriber.whole != v1::WHOLE_REASON_UNSPECIFIED) return;
  if (!subscriber.owed) subscriber.owed = std::make_unique<Changes>();
  // One frame alone is never too much, or a large world's reader could not skip
  // even one without losing events.
  if (subscriber.owed->size() > subscriber.subscription->outbox().most_owed()) {
    subscriber.owed.reset();
    subscriber.whole = v1::WHOLE_REASON_LAGGED;
  } else {
    subscriber.owed->Merge(changes);
  }
}

void SubscriberGroup::SendOwed(Subscriber& subscriber,
                               WholeFrames& whole_frames) {
  const v1::WholeReason reason =
      std::exchange(subscriber.whole, v1::WHOLE_REASON_UNSPECIFIED);
  const std::unique_ptr<Changes> owed = std::move(subscriber.owed);
  Outbox& outbox = subscriber.subscription->outbox();
  if (reason == v1::WHOLE_REASON_UNSPECIFIED)
    return Send(EncodeChanges(*owed), outbox, Clock::now());
  if (reason == v1::WHOLE_REASON_LAGGED || reason == v1::WHOLE_REASON_EXPIRED)
    source_.services.metrics.resyncs.Increment();
  std::optional<Encoded>& frame = whole_frames[reason];
  if (!frame) frame = EncodeWholeWorld(reason);
  Send(*frame, outbox, Clock::now());
}

SubscriberGroup::Encoded SubscriberGroup::EncodeChanges(
    const Changes& changes) {
  const auto memory = ReserveToSend(
      "a frame", FrameLength(source_.model, changes), source_.model);
  if (!memory.ok()) return memory.status();
  v1::Frame header;
  source_.WriteHeader(&header);
  header.set_sequence(PresentSequence());
  std::string frame = header.SerializeAsString();
  AppendChanges(source_.model, filter_ ? &*filter_ : nullptr, changes, format_,
                frame);
  return Pack(std::move(frame));
}

SubscriberGroup::Encoded SubscriberGroup::EncodeWholeWorld(
    v1::WholeReason reason) {
  const auto memory = ReserveToSend(
      "a whole frame",
      WholeWorldLength(source_.model, filter_ ? &*filter_ : nullptr),
      source_.model);
  if (!memory.ok()) return memory.status();
  v1::Frame header;
  source_.WriteHeader(&header);
  header.set_sequence(PresentSequence());
  header.set_whole(reason);
  std::string frame = header.SerializeAsString();
  AppendWholeWorld(source_.model, filter_ ? &*filter_ : nullptr, frame);
  return Pack(std::move(frame));
}

Packets SubscriberGroup::Pack(std::string frame) {
  ++source_.encoded_frames;
  encoded_bytes_ += frame.size();
  return PackFrame(std::move(frame), meter_);
}

}  // namespace physd::server
