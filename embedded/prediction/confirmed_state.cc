#include "embedded/prediction/confirmed_state.h"

#include "embedded/prediction/command_follower.h"
#include "embedded/prediction/frame_follower.h"

namespace physd::embedded {

absl::Status ConfirmedState::Start(const v1::PlayerUpdate& update,
                                   double time) {
  auto follower =
      update.frame().empty()
          ? CommandFollower::Start(update.start(), options_.player(), context_)
          : FrameFollower::Start(update, options_, context_);
  if (!follower.ok()) return follower.status();
  // Another daemon's log has other positions.
  if (follower_ != nullptr && epoch_ != update.start().epoch()) queue_ = {};
  epoch_ = update.start().epoch();
  follower_ = *std::move(follower);
  queue_.Restart(update.position(), time);
  paused_ = update.paused();
  fault_.clear();
  asked_at_.reset();
  return absl::OkStatus();
}

bool ConfirmedState::Follow(double time, News& news) {
  bool any = false;
  while (fault_.empty()) {
    const std::optional<UpdateQueue::Next> next = queue_.Pop(time);
    if (!next) break;
    any = true;
    paused_ = next->update.paused();
    fault_ = std::string(
        follower_->Follow(next->update, next->known, news).message());
  }
  return any;
}

// The request or its answer may be lost too, so it asks again.
std::string ConfirmedState::TakeRestartReason(double time) {
  constexpr double kAskingPeriod = 1;
  const bool needed = !fault_.empty() || queue_.HasGap(time);
  if (!needed || (asked_at_ && time - *asked_at_ < kAskingPeriod)) return "";
  asked_at_ = time;
  return fault_.empty() ? "an update was lost" : fault_;
}

}  // namespace physd::embedded
