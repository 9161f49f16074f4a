#include "server/hosting/observed_world.h"

#include <algorithm>
#include <variant>

#include "absl/strings/str_cat.h"
#include "physd/v1/world.pb.h"
#include "server/base/errors.h"
#include "server/sim/changes.h"

namespace physd::server {

ObservedWorld::ObservedWorld(const WorldOptions& options,
                             Simulation& simulation, Services& services)
    : simulation_(simulation),
      services_(services),
      status_{.name = options.name,
              .epoch = NewNonce(),
              .ownership = options.ownership},
      step_memory_(services.memory) {
  FollowSimulation();
}

void ObservedWorld::Log(const LogEntry& entry) const {
  for (WorldObserver* observer : observers_) observer->OnLogEntry(entry);
}

absl::Status ObservedWorld::Apply(const v1::ApplyCommandsRequest& request,
                                  v1::ApplyCommandsResponse& response) {
  return simulation_.Apply(request, response,
                           [this](const LogEntry& entry) { Log(entry); });
}

StepMemory::Outcome ObservedWorld::Step(Executor& executor) {
  CostScope cost(*meter_, Activity::kStep);
  return step_memory_.Step(simulation_, executor, [&](const LogEntry& entry) {
    if (std::holds_alternative<DueBatch>(entry.what))
      cost.ChargeSoFar(Activity::kEdit);
    Log(entry);
  });
}

// A tick's frames are mostly written to their sockets after its turn, so they
// count towards the next.
absl::Status ObservedWorld::Tick(Executor& executor, Time deadline) {
  const Seconds turns_before = meter_->in(Place::kTurn);
  const Seconds steps_before = meter_->of(Activity::kStep);
  const double characters_before = simulation_.profile().character_seconds();
  forecast_.Begin(world());
  const StepMemory::Outcome step = Step(executor);
  // The engine times its own phases, by the wall clock.
  const Seconds characters = std::min(
      Seconds(simulation_.profile().character_seconds() - characters_before),
      meter_->of(Activity::kStep) - steps_before);
  meter_->Move(Activity::kStep, Activity::kCharacters, characters);
  if (step.seconds) services_.metrics.step_seconds.Observe(*step.seconds);
  step.status.ok() ? Publish(deadline) : Stop(step.status, step.replayable);
  const Seconds network = TakeNetworkTime();
  forecast_.Finish(meter_->in(Place::kTurn)-turns_before +
                   (status_.paused ? Seconds(0) : network));
  return step.status;
}

Seconds ObservedWorld::TakeNetworkTime() {
  const Seconds total = meter_->in(Place::kNetwork);
  return total - std::exchange(network_time_, total);
}

absl::Status ObservedWorld::SkipTicks(uint64_t count) {
  PHYSD_RETURN_IF_ERROR(simulation_.model().SkipTicks(count));
  TakeNetworkTime();
  FollowSimulation();
  return absl::OkStatus();
}

absl::Status ObservedWorld::IdleTick(Time deadline) {
  if (const absl::Status skipped = SkipTicks(1); !skipped.ok()) {
    Stop(skipped);
    return skipped;
  }
  Publish({.deadline = deadline, .idle = true});
  return absl::OkStatus();
}

void ObservedWorld::SetPaused(bool paused) {
  if (std::exchange(status_.paused, paused) == paused) return;
  if (!paused) status_.stop_reason.clear();
  TakeNetworkTime();
  Publish(Clock::now());
}

void ObservedWorld::Stop(const absl::Status& reason, bool replayable) {
  services_.Log(status_.name, absl::StrCat("stopped: ", reason.message()));
  status_.paused = true;
  status_.stop_reason = std::string(reason.message());
  Publish({.deadline = Clock::now(), .stop = reason, .replayable = replayable});
}

void ObservedWorld::SetPace(Time last_due, bool overrunning) {
  status_.time = last_due;
  status_.overrunning = overrunning;
}

void ObservedWorld::FollowSimulation() {
  status_.tick = world().tick();
  if (status_.paused) SetPace(Clock::now(), /*overrunning=*/false);
}

void ObservedWorld::PublishEdits() {
  if (simulation_.model().changed()) Publish(Clock::now());
}

void ObservedWorld::Publish(Time deadline) { Publish({.deadline = deadline}); }

void ObservedWorld::Publish(Publication publication) {
  const CostScope cost(*meter_, Activity::kPublish);
  const auto changes =
      std::make_shared<Changes>(simulation_.model().TakeChanges());
  changes->NoteSleepers(world());
  FollowSimulation();
  status_.event_count += changes->events.size();
  publication.changes = changes;
  publication.more_to_come =
      publication.idle || (changes->stepped && simulation_.IdleTicks() == 0);
  for (WorldObserver* observer : observers_) observer->OnChanges(publication);
}

void ObservedWorld::Replace(absl::FunctionRef<void(Simulation&)> replace) {
  PublishEdits();
  for (WorldObserver* observer : observers_) observer->OnReplacing();
  const v1::Profile profile = simulation_.profile();
  replace(simulation_);
  simulation_.set_profile(profile);
  forecast_ = {};
  status_.epoch = NewNonce();
  FollowSimulation();
  for (WorldObserver* observer : observers_) observer->OnReplaced();
}

void ObservedWorld::Close(const absl::Status& reason) {
  status_.closed = true;
  for (WorldObserver* observer : observers_) observer->OnClose(reason);
}

}  // namespace physd::server
