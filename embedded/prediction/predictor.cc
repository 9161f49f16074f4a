#include "embedded/prediction/predictor.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "embedded/prediction/pose_math.h"
#include "server/base/errors.h"
#include "server/sim/command_log.h"

namespace physd::embedded {
namespace {

using server::CheckRange;

constexpr double kDefaultSmoothing = 0.065;
constexpr double kDefaultSnapDistance = 5;
constexpr double kDefaultMaxLead = 0.6;
constexpr double kDefaultRoundTrip = 0.25;
// How far a replay may move an event in time, and it still be the same one.
constexpr double kEventTolerance = 0.1;
// A game server may step a paused world by call, as long as it does so this
// often.
constexpr double kLongestPause = 0.25;

absl::Status CheckTime(double time) {
  return CheckRange("time", time, -1e10, 1e10);
}

}  // namespace

absl::Status Predictor::Check(const v1::CreatePredictorRequest& options) {
  for (const auto& [field, value, most] :
       {std::tuple<const char*, double, double>("player", options.player(),
                                                server::kMostPlayers),
        {"radius", options.radius(), 1e9},
        {"smoothing_seconds", options.smoothing_seconds(), 10},
        {"snap_distance", options.snap_distance(), 1e9},
        {"max_lead_seconds", options.max_lead_seconds(), 10},
        {"round_trip_seconds", options.round_trip_seconds(), 10}})
    PHYSD_RETURN_IF_ERROR(CheckRange(field, value, 0, most));
  return absl::OkStatus();
}

Predictor::Predictor(v1::CreatePredictorRequest options,
                     const server::Context& context)
    : options_(std::move(options)),
      confirmed_(options_, context),
      clock_(options_.has_round_trip_seconds() ? options_.round_trip_seconds()
                                               : kDefaultRoundTrip,
             options_.has_max_lead_seconds() ? options_.max_lead_seconds()
                                             : kDefaultMaxLead) {}

absl::Status Predictor::Receive(const v1::ReceiveUpdateRequest& request) {
  PHYSD_RETURN_IF_ERROR(CheckTime(request.time()));
  v1::PlayerUpdate update;
  if (!update.ParseFromString(request.update()) ||
      !update.GetReflection()->GetUnknownFields(update).empty())
    return server::InvalidField(
        "update", "is not a frame's player_update of this release");
  const bool starts = update.has_start();
  if (starts) {
    PHYSD_RETURN_IF_ERROR(InField("update", Start(update, request.time())));
  } else {
    confirmed_.Push(std::move(update), request.time());
  }
  News news;
  if (confirmed_.Follow(request.time(), news) || starts)
    TakeNews(news, request.time());
  return absl::OkStatus();
}

// Within an epoch the world has only gone on, so the clock and the picture do
// too.
absl::Status Predictor::Start(const v1::PlayerUpdate& update, double time) {
  const uint64_t epoch = confirmed_.epoch();
  PHYSD_RETURN_IF_ERROR(confirmed_.Start(update, time));
  timeline_.emplace(follower(), inputs_, events_);
  ++structure_version_;
  if (epoch != confirmed_.epoch()) {
    events_.Expire(UINT64_MAX);
    inputs_.Clear();
    smoother_.Clear();
    before_ = {};
    clock_.Stop(follower().tick());
    last_tick_ = shown_tick_ = follower().tick();
    last_tick_time_.reset();
  }
  for (const v1::LastBatch& last : update.start().last_batches()) {
    if (last.player() == options_.player())
      inputs_.AcknowledgeUpTo(last.tick());
  }
  return absl::OkStatus();
}

void Predictor::TakeNews(const News& news, double time) {
  const uint64_t tick = follower().tick();
  const double rate_hz = settings().tick_rate_hz;
  stale_ = true;
  if (std::exchange(last_tick_, tick) < tick) last_tick_time_ = time;
  if (!IsHalted(time)) clock_.NoteUpdate(tick, rate_hz, time);
  for (const v1::InputReceipt& receipt : news.receipts)
    inputs_.Acknowledge(receipt, clock_);
  inputs_.DropConfirmed(tick, follower().exact(), rate_hz);
  events_.set_tolerance(
      static_cast<uint64_t>(std::ceil(kEventTolerance * rate_hz)));
  for (const v1::Event& event : news.events) events_.Confirm(event);
  events_.Expire(tick);
  teleported_.Merge(news.teleported);
  if (news.structure_changed) ++structure_version_;
}

bool Predictor::IsHalted(double time) const {
  return confirmed_.paused() &&
         (!last_tick_time_ || time - *last_tick_time_ > kLongestPause);
}

// A body that is missing may only be late, but a bad value is the caller's
// mistake.
absl::Status Predictor::CheckInput(const server::Commands& commands) {
  if (commands.empty()) return absl::OkStatus();
  if (options_.player() == 0)
    return AtField("commands",
                   absl::FailedPreconditionError(
                       "the predictor has no `player`, so it only watches"));
  if (!timeline_) return absl::OkStatus();
  const absl::Status planned = server::Batch(simulation()->model())
                                   .Plan(commands, /*skip_missing=*/true);
  return absl::IsInvalidArgument(planned) ? planned : absl::OkStatus();
}

absl::Status Predictor::Predict(const v1::PredictRequest& request,
                                v1::PredictResponse& response) {
  PHYSD_RETURN_IF_ERROR(CheckTime(request.time()));
  PHYSD_RETURN_IF_ERROR(CheckInput(request.commands()));
  response.set_restart_reason(confirmed_.TakeRestartReason(request.time()));
  response.set_needs_restart(!response.restart_reason().empty());
  if (!timeline_) return absl::OkStatus();
  const bool halted = IsHalted(request.time());
  halted ? clock_.Stop(follower().tick())
         : clock_.Advance(follower().tick(), request.time());
  const auto tick = static_cast<uint64_t>(clock_.tick());
  if (tick > std::max(shown_tick_, follower().tick()) &&
      options_.player() != 0) {
    inputs_.Add(tick, request.commands(), clock_.StampInput(tick));
    response.set_input_tick(tick);
  }
  if (const std::optional<double> correction = Replay()) {
    response.set_correction(*correction);
    ++correction_count_;
  }
  Draw(request, halted || response.input_tick() != 0);
  Describe(response);
  return absl::OkStatus();
}

// On its way it passes the tick that was last shown, where old and new can be
// compared.
std::optional<double> Predictor::Replay() {
  const auto tick = static_cast<uint64_t>(clock_.tick());
  std::optional<double> correction;
  if (std::exchange(stale_, false) || tick < timeline_->tick()) {
    timeline_->Rewind();
    if (timeline_->tick() <= shown_tick_ && shown_tick_ <= tick) {
      timeline_->StepTo(shown_tick_);
      replayed_.Fill(simulation()->world());
      correction = SmoothCorrections();
    }
    for (const BodyId id : std::exchange(teleported_, {})) smoother_.Forget(id);
  }
  timeline_->StepTo(shown_tick_ = tick);
  before_.Fill(simulation()->world());
  return correction;
}

// An obstacle moves only as it is confirmed. That is smoothed too, but is no
// correction.
std::optional<double> Predictor::SmoothCorrections() {
  const double snap = options_.has_snap_distance()
                          ? options_.snap_distance()
                          : kDefaultSnapDistance * settings().length_unit;
  std::optional<double> largest;
  for (size_t row = 0; row < replayed_.size(); ++row) {
    const std::optional<size_t> shown_row = before_.Find(replayed_.ids[row]);
    if (!shown_row) continue;
    const Pose shown = before_.pose(*shown_row);
    const Pose replayed = replayed_.pose(row);
    if (shown == replayed) continue;
    const BodyId id{replayed_.ids[row]};
    smoother_.Correct(id, shown, replayed, snap);
    if (follower().Predicts(id))
      largest = std::max(largest.value_or(0),
                         Distance(shown.position, replayed.position));
  }
  return largest;
}

// The tick that is under way is previewed with an input that has not been sent,
// so that a key shows in the very next picture, however fast the screen is.
void Predictor::Draw(const v1::PredictRequest& request, bool input_is_used) {
  const double smoothing = options_.has_smoothing_seconds()
                               ? options_.smoothing_seconds()
                               : kDefaultSmoothing;
  const double passed =
      std::max(request.time() - std::exchange(drawn_at_, request.time()), 0.0);
  smoother_.Fade(smoothing > 0 ? std::exp(-passed / smoothing) : 0);
  const server::IdSet<BodyId> jumped = timeline_->Preview(
      input_is_used ? server::Commands() : request.commands(), after_);
  smoother_.Draw(before_, after_, clock_.tick() - std::floor(clock_.tick()),
                 jumped, drawn_);
}

void Predictor::Describe(v1::PredictResponse& response) {
  response.set_started(true);
  events_.MoveTo(*response.mutable_events());
  response.set_tick(clock_.tick());
  response.set_confirmed_tick(follower().tick());
  if (follower().exact())
    response.set_confirmed_hash(follower().simulation().StateHash());
  response.set_correction_count(correction_count_);
  response.set_late_input_count(inputs_.late_count());
  response.set_structure_version(structure_version_);
}

}  // namespace physd::embedded
