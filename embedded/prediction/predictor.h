// Shows a player the world as it will be when their input reaches the daemon.
// It follows the daemon to the confirmed tick, and whenever that moves, replays
// the ticks since on a copy (Jared Cone, "It IS Rocket Science!", GDC 2018).
// Times are in seconds.
#ifndef PHYSD_EMBEDDED_PREDICTION_PREDICTOR_H_
#define PHYSD_EMBEDDED_PREDICTION_PREDICTOR_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "embedded/pose_table.h"
#include "embedded/prediction/confirmed_state.h"
#include "embedded/prediction/event_matcher.h"
#include "embedded/prediction/own_inputs.h"
#include "embedded/prediction/player_clock.h"
#include "embedded/prediction/smoother.h"
#include "embedded/prediction/timeline.h"
#include "physd/v1/prediction.pb.h"

namespace physd::embedded {

class Predictor {
 public:
  static absl::Status Check(const v1::CreatePredictorRequest& options);
  Predictor(v1::CreatePredictorRequest options, const server::Context& context);
  Predictor(const Predictor&) = delete;
  Predictor& operator=(const Predictor&) = delete;

  // The predicted world, or null until it has started.
  server::Simulation* simulation() {
    return timeline_ ? &timeline_->simulation() : nullptr;
  }
  const PoseTable& poses() const { return drawn_; }

  absl::Status Receive(const v1::ReceiveUpdateRequest& request);
  absl::Status Predict(const v1::PredictRequest& request,
                       v1::PredictResponse& response);

 private:
  const Follower& follower() const { return *confirmed_.follower(); }
  const WorldSettings& settings() const {
    return follower().simulation().world().settings();
  }

  absl::Status Start(const v1::PlayerUpdate& update, double time);
  void TakeNews(const News& news, double time);
  // Whether the world is paused, and nobody is stepping it either.
  bool IsHalted(double time) const;
  absl::Status CheckInput(const server::Commands& commands);
  // Each returns the largest correction, if there was any.
  std::optional<double> Replay();
  std::optional<double> SmoothCorrections();
  void Draw(const v1::PredictRequest& request, bool input_is_used);
  void Describe(v1::PredictResponse& response);

  const v1::CreatePredictorRequest options_;
  ConfirmedState confirmed_;
  PlayerClock clock_;
  OwnInputs inputs_;
  EventMatcher events_;
  Smoother smoother_;
  std::optional<Timeline> timeline_;

  // Whether the timeline is behind what has been confirmed.
  bool stale_ = false;
  // Since the last replay.
  server::IdSet<BodyId> teleported_;
  // The confirmed tick, and when it last rose.
  uint64_t last_tick_ = 0;
  std::optional<double> last_tick_time_;
  // The predicted poses at the last whole tick that was shown, and at the next.
  uint64_t shown_tick_ = 0;
  PoseTable before_;
  PoseTable after_;
  // Those of `before_`, as the latest replay found them.
  PoseTable replayed_;
  PoseTable drawn_;
  double drawn_at_ = 0;
  uint64_t correction_count_ = 0;
  uint64_t structure_version_ = 0;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_PREDICTOR_H_
