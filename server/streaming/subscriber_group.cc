#include "server/streaming/subscriber_group.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "server/codec/wire_writer.h"

namespace physd::server {

namespace {

// As a part of a serialised Frame.
std::string SubscriptionField(uint64_t id) {
  std::string field;
  if (id != 0) {
    WireWriter::Append(
        2 * WireWriter::kLongestVarint, field, [&](WireWriter& writer) {
          writer.VarintField(v1::Frame::kSubscriptionFieldNumber, id);
        });
  }
  return field;
}

}  // namespace

SubscriberGroup::SubscriberGroup(FrameSource& source,
                                 const v1::WatchWorldsRequest& options)
    : source_(source),
      options_(options),
      meter_(std::make_shared<CostMeter>(source.meter)) {
  Restart();
}

void SubscriberGroup::Restart() {
  maker_.Restart();
  frame_is_due_ = false;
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
  message->mutable_options()->clear_queries();
  if (options_.interest().bodies_size() > kMostShownIds)
    message->mutable_options()->mutable_interest()->mutable_bodies()->Truncate(
        kMostShownIds);
  message->set_load(load());
  message->set_bytes_per_second(static_cast<double>(maker_.encoded_bytes()) /
                                Seconds(Clock::now() - made_).count());
}

void SubscriberGroup::Add(const SubscriptionRequest& request) {
  EmitHeld(Clock::now());
  deserted_since_ = kNever;
  Subscriber& subscriber =
      subscribers_.emplace_back(Subscriber{request.subscription, request.id});
  source_.CountSubscribers(1);
  const std::optional<v1::Cursor>& cursor = request.cursor;
  if (!cursor) return;
  if (cursor->epoch() == source_.status.epoch)
    subscriber.owed = log_.Since(cursor->sequence());
  subscriber.whole = !subscriber.owed        ? v1::WHOLE_REASON_EXPIRED
                     : cursor->handed_over() ? v1::WHOLE_REASON_HANDED_OVER
                                             : v1::WHOLE_REASON_UNSPECIFIED;
}

bool SubscriberGroup::Has(const Outbox& outbox, uint64_t id) const {
  return std::ranges::any_of(subscribers_, [&](const Subscriber& subscriber) {
    return subscriber.Is(outbox, id);
  });
}

// Both groups are first brought up to the present, so that their views can be
// compared.
std::optional<std::string> SubscriberGroup::TakeFrom(
    SubscriberGroup& other, const SubscriptionRequest& request) {
  const Outbox& outbox = request.subscription->outbox();
  other.EmitHeld(Clock::now());
  EmitHeld(Clock::now());
  Subscriber& old = *std::ranges::find_if(
      other.subscribers_,
      [&](const Subscriber& each) { return each.Is(outbox, request.id); });
  Subscriber moved = {request.subscription, old.id, old.whole,
                      std::move(old.owed), other.options_.SerializeAsString()};
  std::optional<std::string> before_last = std::move(old.last_options);
  other.Remove(outbox, request.id);
  Changes difference =
      ViewDifference(source_.model, other.maker_.view(), maker_.view());
  other.maker_.ListWaiting(difference);
  Owe(moved, difference);
  // The other group's last sequence may be the higher.
  Log(std::make_shared<const Changes>());
  deserted_since_ = kNever;
  subscribers_.push_back(std::move(moved));
  source_.CountSubscribers(1);
  return before_last;
}

template <typename Predicate>
void SubscriberGroup::RemoveIf(Predicate goes) {
  const size_t gone = std::erase_if(subscribers_, goes);
  if (gone == 0) return;
  source_.CountSubscribers(-static_cast<int>(gone));
  if (subscribers_.empty()) deserted_since_ = Clock::now();
}

void SubscriberGroup::Remove(const Outbox& outbox, std::optional<uint64_t> id) {
  RemoveIf(
      [&](const Subscriber& subscriber) { return subscriber.Is(outbox, id); });
}

void SubscriberGroup::Publish(const Publication& publication,
                              const std::shared_ptr<TickChanges>& tick) {
  const SharedChanges seen = maker_.Select(publication.changes, tick);
  const uint64_t period = source_.status.tick / std::max(options_.every(), 1U);
  const bool waits = std::exchange(last_period_, period) == period &&
                     publication.more_to_come && !RunStateIsNews();
  // With no changes at all, it is the header that is news.
  const bool header_is_news =
      (publication.changes->empty() && !publication.idle) || RunStateIsNews() ||
      dropped_ticks_ != source_.status.dropped_ticks;
  const bool answers_may_differ =
      !options_.queries().empty() && !publication.changes->empty();
  frame_is_due_ |= !seen->empty() || header_is_news || answers_may_differ ||
                   options_.idle_ticks() || maker_.has_waiting();
  if (waits || !held_.empty()) {
    held_.Merge(*seen);
    if (!waits) EmitHeld(publication.deadline);
  } else if (frame_is_due_) {
    Emit(seen, publication.deadline);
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
  if (frame_is_due_)
    Emit(std::make_shared<const Changes>(std::exchange(held_, {})), deadline);
}

// Once a world has been paused, or sleeps while it is, no later frame may come.
void SubscriberGroup::Emit(const SharedChanges& seen, Time deadline) {
  const bool is_last = source_.status.paused &&
                       (RunStateIsNews() || source_.model.world().idle());
  const SharedChanges changes = maker_.WithWaiting(seen, is_last);
  frame_is_due_ = false;
  Log(changes);
  NoteHeaderSent();
  std::optional<Encoded> frame;
  for (Subscriber& subscriber : subscribers_) {
    if (subscriber.behind() || !subscriber.subscription->HasRoom()) {
      Owe(subscriber, *changes);
      continue;
    }
    if (!frame) frame = maker_.Encode(*changes, PresentSequence());
    Send(*frame, subscriber, deadline);
  }
}

void SubscriberGroup::Send(const Encoded& frame, const Subscriber& subscriber,
                           Time deadline) {
  Outbox& outbox = subscriber.subscription->outbox();
  if (!frame.ok()) return outbox.End(frame.status());
  outbox.sent_shapes().Introduce(frame->shapes, [&](const std::string& shapes) {
    const std::string own = SubscriptionField(subscriber.id) + shapes;
    own.empty() ? outbox.Push(frame->packets, deadline)
                : outbox.Push(WithFields(frame->packets, own), deadline);
  });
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
  if (subscriber.whole != v1::WHOLE_REASON_UNSPECIFIED &&
      subscriber.whole != v1::WHOLE_REASON_HANDED_OVER)
    return;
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
  const uint64_t sequence = PresentSequence();
  if (reason == v1::WHOLE_REASON_UNSPECIFIED)
    return Send(maker_.Encode(*owed, sequence), subscriber, Clock::now());
  if (reason == v1::WHOLE_REASON_LAGGED || reason == v1::WHOLE_REASON_EXPIRED)
    source_.services.metrics.resyncs.Increment();
  std::optional<Encoded>& frame = whole_frames[reason];
  // Each that takes over has missed other events.
  if (!frame || owed) frame = maker_.EncodeWhole(reason, owed.get(), sequence);
  Send(*frame, subscriber, Clock::now());
}

}  // namespace physd::server
