#include "server/streaming/subscriber_group.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "google/protobuf/arena.h"
#include "server/frames/frame_encoder.h"
#include "server/frames/frame_length.h"
#include "server/sim/footprint.h"

namespace physd::server {

namespace {

// In ids and events, of which an entry itself counts as a few.
constexpr size_t kMostLogged = 200'000;
constexpr size_t kMostLoggedUnderPressure = 2000;
constexpr size_t kEntrySize = 2;

}  // namespace

SubscriberGroup::SubscriberGroup(Source& source,
                                 const v1::WatchWorldsRequest& options)
    : source_(source),
      options_(options),
      format_{options.include_velocities(),
              options.has_precision() ? std::optional(options.precision())
                                      : std::nullopt} {
  Restart();
}

void SubscriberGroup::Restart() {
  if (options_.has_interest())
    view_.emplace(source_.model, options_.interest());
  held_ = {};
  last_period_ = source_.header.tick() / std::max(options_.every(), 1U);
  log_.clear();
  log_size_ = 0;
  log_start_ = sequence_ = source_.ClaimSequence();
  NoteHeaderSent();
  for (Subscriber& subscriber : subscribers_) {
    subscriber.owed.reset();
    if (subscriber.whole != v1::WHOLE_REASON_FIRST)
      subscriber.whole = v1::WHOLE_REASON_RESTORED;
  }
}

bool SubscriberGroup::CanResume(const v1::Cursor& cursor) const {
  return cursor.epoch() == source_.header.epoch() &&
         (cursor.sequence() == log_start_ ||
          std::ranges::binary_search(log_, cursor.sequence(), {},
                                     &Entry::sequence));
}

void SubscriberGroup::Add(std::shared_ptr<Subscription> seat,
                          const std::optional<v1::Cursor>& cursor) {
  EmitHeld(Clock::now());
  deserted_since_ = kNever;
  Subscriber& subscriber =
      subscribers_.emplace_back(Subscriber{std::move(seat)});
  if (!cursor) return;
  if (!CanResume(*cursor)) {
    subscriber.whole = v1::WHOLE_REASON_EXPIRED;
    return;
  }
  subscriber.whole = v1::WHOLE_REASON_UNSPECIFIED;
  subscriber.owed = std::make_unique<server::Changes>();
  for (const Entry& entry : log_) {
    if (entry.sequence > cursor->sequence())
      subscriber.owed->Merge(*entry.changes);
  }
}

template <typename Predicate>
void SubscriberGroup::RemoveIf(Predicate goes) {
  if (std::erase_if(subscribers_, goes) > 0 && subscribers_.empty())
    deserted_since_ = Clock::now();
}

void SubscriberGroup::Remove(const Outbox& outbox) {
  RemoveIf([&](const Subscriber& subscriber) {
    return &subscriber.seat->outbox() == &outbox;
  });
}

void SubscriberGroup::Publish(const SharedChanges& changes,
                              const server::BodySet& stepped, bool may_wait,
                              Time deadline) {
  const SharedChanges seen = view_ ? std::make_shared<const server::Changes>(
                                         view_->Follow(*changes, stepped))
                                   : changes;
  const uint64_t period =
      source_.header.tick() / std::max(options_.every(), 1U);
  const bool waits = std::exchange(last_period_, period) == period &&
                     may_wait && !RunStateIsNews();
  // With no changes at all, it is the header that is news.
  const bool header_is_news = changes->empty() || RunStateIsNews() ||
                              dropped_ticks_ != source_.header.dropped_ticks();
  if (waits || !held_.empty()) {
    held_.Merge(*seen);
    if (!waits) EmitHeld(deadline);
  } else if (!seen->empty() || header_is_news) {
    Emit(seen, deadline);
  }
}

bool SubscriberGroup::RunStateIsNews() const {
  const v1::Frame& header = source_.header;
  return run_state_ != std::forward_as_tuple(header.paused(),
                                             header.overrunning(),
                                             header.stop_reason());
}

void SubscriberGroup::NoteHeaderSent() {
  const v1::Frame& header = source_.header;
  run_state_ = std::forward_as_tuple(header.paused(), header.overrunning(),
                                     header.stop_reason());
  dropped_ticks_ = header.dropped_ticks();
}

void SubscriberGroup::EmitHeld(Time deadline) {
  if (!held_.empty())
    Emit(std::make_shared<const server::Changes>(std::exchange(held_, {})),
         deadline);
}

void SubscriberGroup::Emit(const SharedChanges& changes, Time deadline) {
  Log(changes);
  NoteHeaderSent();
  std::optional<Encoded> frame;
  for (Subscriber& subscriber : subscribers_) {
    if (subscriber.behind() || !subscriber.seat->HasRoom()) {
      Owe(subscriber, *changes);
      continue;
    }
    if (!frame) frame = EncodeChanges(*changes);
    Send(*frame, subscriber.seat->outbox(), deadline);
  }
}

void SubscriberGroup::Send(const Encoded& frame, Outbox& outbox,
                           Time deadline) {
  frame.ok() ? outbox.Push(*frame, deadline) : outbox.End(frame.status());
}

uint64_t SubscriberGroup::PresentSequence() {
  if (sequence_ < source_.header.sequence())
    Log(std::make_shared<const server::Changes>());
  return sequence_;
}

void SubscriberGroup::Log(const SharedChanges& changes) {
  const Time now = Clock::now();
  sequence_ = source_.ClaimSequence();
  log_.push_back({sequence_, now, changes});
  log_size_ += changes->size() + kEntrySize;
  const size_t most =
      log_size_ > kMostLoggedUnderPressure && source_.memory.under_pressure()
          ? kMostLoggedUnderPressure
          : kMostLogged;
  for (; !log_.empty() &&
         (log_size_ > most || now - log_.front().time > kResumeWindow);
       log_.pop_front()) {
    log_start_ = log_.front().sequence;
    log_size_ -= log_.front().changes->size() + kEntrySize;
  }
}

void SubscriberGroup::CatchUp() {
  RemoveIf([](const Subscriber& subscriber) {
    return subscriber.seat->outbox().ended();
  });
  if (std::ranges::none_of(subscribers_, &Subscriber::behind)) return;
  EmitHeld(Clock::now());
  WholeFrames whole_frames;
  for (Subscriber& subscriber : subscribers_) {
    if (subscriber.behind() && subscriber.seat->HasRoom())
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
      subscriber.seat->outbox().End(status);
    }
  }
}

void SubscriberGroup::Owe(Subscriber& subscriber,
                          const server::Changes& changes) {
  if (subscriber.whole != v1::WHOLE_REASON_UNSPECIFIED) return;
  if (!subscriber.owed) subscriber.owed = std::make_unique<server::Changes>();
  // One frame alone is never too much, or a large world's reader could not skip
  // even one without losing events.
  if (subscriber.owed->size() > subscriber.seat->outbox().most_owed()) {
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
  const std::unique_ptr<server::Changes> owed = std::move(subscriber.owed);
  Outbox& outbox = subscriber.seat->outbox();
  if (reason == v1::WHOLE_REASON_UNSPECIFIED)
    return Send(EncodeChanges(*owed), outbox, Clock::now());
  if (reason == v1::WHOLE_REASON_LAGGED || reason == v1::WHOLE_REASON_EXPIRED)
    outbox.metrics().resyncs.Increment();
  std::optional<Encoded>& frame = whole_frames[reason];
  if (!frame) frame = EncodeWholeWorld(reason);
  Send(*frame, outbox, Clock::now());
}

SubscriberGroup::Encoded SubscriberGroup::EncodeChanges(
    const server::Changes& changes) {
  const auto memory = server::ReserveToSend(
      "a frame", server::FrameLength(source_.model, changes), source_.model);
  if (!memory.ok()) return memory.status();
  ++source_.encoded_frames;
  // Enough for a room, so that most frames allocate nothing.
  alignas(8) std::array<char, size_t{64} << 10> block;
  google::protobuf::Arena arena(block.data(), block.size());
  auto* frame = google::protobuf::Arena::CreateMessage<v1::Frame>(&arena);
  frame->MergeFrom(source_.header);
  frame->set_sequence(PresentSequence());
  server::WriteChanges(source_.model, view_ ? &*view_ : nullptr, changes,
                       format_, frame);
  return PackFrame(frame->SerializeAsString());
}

SubscriberGroup::Encoded SubscriberGroup::EncodeWholeWorld(
    v1::WholeReason reason) {
  const auto memory = server::ReserveToSend(
      "a whole frame",
      server::WholeWorldLength(source_.model, view_ ? &*view_ : nullptr),
      source_.model);
  if (!memory.ok()) return memory.status();
  ++source_.encoded_frames;
  v1::Frame header = source_.header;
  header.set_sequence(PresentSequence());
  header.set_whole(reason);
  std::string frame = header.SerializeAsString();
  server::AppendWholeWorld(source_.model, view_ ? &*view_ : nullptr, frame);
  return PackFrame(std::move(frame));
}

}  // namespace physd::server
