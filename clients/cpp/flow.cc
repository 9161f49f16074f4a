#include "clients/cpp/flow.h"

#include <algorithm>
#include <utility>

#include "clients/cpp/progress.h"

namespace physd::client {
namespace {

constexpr int kMostSkimmedEvents = 100'000;

bool IsWhole(const v1::Frame& frame) {
  return frame.whole() != v1::WHOLE_REASON_UNSPECIFIED;
}

}  // namespace

Flow::Flow(v1::WatchWorldsRequest options, v1::Cursor cursor,
           size_t most_waiting)
    : options_(std::make_shared<v1::WatchWorldsRequest>(std::move(options))),
      served_(options_),
      cursor_options_(options_),
      cursor_(std::move(cursor)),
      most_waiting_(std::max<size_t>(most_waiting, 1)) {}

v1::WatchWorldsRequest Flow::Request() const {
  v1::WatchWorldsRequest request = *cursor_options_;
  v1::Cursor& cursor = *request.add_cursors() = cursor_;
  cursor.set_world(request.worlds(0));
  // The mirror has missed the rest of those frames, so it needs a whole one.
  if (skimmed_ && !IsSkimming()) cursor.set_handed_over(true);
  return request;
}

bool Flow::Admit(v1::Frame& frame, size_t waiting) {
  if (state_ == State::kLive && waiting >= most_waiting_ && !frame.deleted())
    state_ = State::kSkimming;
  if (IsSkimming()) Skim(frame);
  if (state_ != State::kLive) return false;
  MoveCursor(frame);
  // Any other whole frame follows a gap, and is compared with the pairs of the
  // mirror.
  if (skimmed_ &&
      (!IsWhole(frame) || frame.whole() == v1::WHOLE_REASON_HANDED_OVER)) {
    skimmed_->MergeFrom(frame.events());
    skimmed_->Swap(frame.mutable_events());
  }
  skimmed_.reset();
  return true;
}

Flow::Action Flow::NextAction(size_t waiting, bool updating) {
  if (state_ == State::kLive && !updating && std::exchange(must_update_, false))
    return Action::kUpdate;
  if (state_ == State::kSkimming && waiting == 0) {
    state_ = State::kLeaving;
    return Action::kUnsubscribe;
  }
  if (state_ == State::kSuspended && waiting == 0) {
    state_ = State::kResuming;
    return Action::kResume;
  }
  if (state_ == State::kSuspended && std::exchange(must_unsubscribe_, false))
    return Action::kUnsubscribe;
  return Action::kNone;
}

bool Flow::Reconnect() {
  if (state_ == State::kLeaving) state_ = State::kResuming;
  return state_ != State::kSuspended;
}

void Flow::NoteWatched() {
  served_ = cursor_options_;
  must_update_ = served_ != options_;
  if (state_ == State::kResuming) state_ = State::kLive;
}

void Flow::NoteUpdated(v1::WatchWorldsRequest options) {
  options_ = served_ =
      std::make_shared<v1::WatchWorldsRequest>(std::move(options));
  must_update_ = false;
  // The daemon takes the update of a suspended subscription for a new one.
  must_unsubscribe_ = state_ == State::kSuspended;
}

void Flow::NoteUnsubscribed() {
  if (state_ == State::kLeaving) state_ = State::kSuspended;
}

bool Flow::IsSkimming() const {
  return state_ == State::kSkimming || state_ == State::kLeaving;
}

void Flow::Skim(const v1::Frame& frame) {
  if (IsWhole(frame) || !frame.paused() ||
      (skimmed_ && skimmed_->size() >= kMostSkimmedEvents)) {
    state_ = State::kSuspended;
    must_unsubscribe_ = true;
    return;
  }
  if (!skimmed_) skimmed_.emplace();
  skimmed_->MergeFrom(frame.events());
  MoveCursor(frame);
}

void Flow::MoveCursor(const v1::Frame& frame) {
  cursor_ = CursorAfter(frame);
  cursor_options_ = served_;
}

}  // namespace physd::client
