#ifndef PHYSD_EMBEDDED_PREDICTION_FRAME_FOLLOWER_H_
#define PHYSD_EMBEDDED_PREDICTION_FRAME_FOLLOWER_H_

#include <cstdint>
#include <memory>
#include <set>
#include <utility>

#include "absl/status/statusor.h"
#include "embedded/prediction/follower.h"
#include "embedded/prediction/frame_world.h"
#include "physd/v1/prediction.pb.h"

namespace physd::embedded {

// Follows the frames of an interest. They lack the solver's caches and other
// players' inputs, so what is predicted from them is close, and not exact.
class FrameFollower final : public Follower {
 public:
  static absl::StatusOr<std::unique_ptr<Follower>> Start(
      const v1::PlayerUpdate& update, const v1::CreatePredictorRequest& options,
      const server::Context& context);

  explicit FrameFollower(FrameWorld world) : world_(std::move(world)) {}

  uint64_t tick() const override { return tick_; }
  const server::Simulation& simulation() const override {
    return world_.simulation();
  }
  bool exact() const override { return false; }
  bool Predicts(BodyId id) const override { return world_.Moves(id); }
  absl::Status Follow(const v1::PlayerUpdate& update, uint64_t known,
                      News& news) override;
  void Rewind(server::Simulation& copy) const override;
  void GuessInputs(uint64_t /*tick*/,
                   server::Commands& /*commands*/) const override {}

 private:
  using Pair = std::pair<ColliderId, ColliderId>;

  absl::Status Apply(const v1::Frame& frame);

  FrameWorld world_;
  uint64_t tick_ = 0;
  // The pairs that have started and not ended.
  std::set<Pair> touching_;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_FRAME_FOLLOWER_H_
