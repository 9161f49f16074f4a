#ifndef PHYSD_EMBEDDED_PREDICTION_CONFIRMED_STATE_H_
#define PHYSD_EMBEDDED_PREDICTION_CONFIRMED_STATE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "embedded/prediction/follower.h"
#include "embedded/prediction/update_queue.h"
#include "physd/v1/prediction.pb.h"
#include "server/sim/context.h"

namespace physd::embedded {

// Turns a player's updates into a confirmed world, and knows when it needs a
// new start. Times are in seconds.
class ConfirmedState {
 public:
  // The options must outlive it.
  ConfirmedState(const v1::CreatePredictorRequest& options,
                 server::Context context)
      : options_(options), context_(std::move(context)) {}

  // Null until it has started. A start replaces it.
  const Follower* follower() const { return follower_.get(); }
  uint64_t epoch() const { return epoch_; }
  bool paused() const { return paused_; }

  // If it fails, nothing has changed.
  absl::Status Start(const v1::PlayerUpdate& update, double time);
  void Push(v1::PlayerUpdate update, double time) {
    queue_.Push(std::move(update), time);
  }
  // Follows the updates that are next in order. Returns whether there were any.
  bool Follow(double time, News& news);

  // Why the player must ask for a start now, or nothing.
  std::string TakeRestartReason(double time);

 private:
  const v1::CreatePredictorRequest& options_;
  const server::Context context_;
  std::unique_ptr<Follower> follower_;
  UpdateQueue queue_;
  uint64_t epoch_ = 0;
  bool paused_ = false;
  // Why it cannot go on from what it has, if it cannot.
  std::string fault_;
  std::optional<double> asked_at_;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_CONFIRMED_STATE_H_
