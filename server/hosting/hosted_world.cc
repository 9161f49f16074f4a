#include "server/hosting/hosted_world.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "physd/world.h"
#include "server/base/errors.h"
#include "server/base/names.h"
#include "server/base/prefetch.h"
#include "server/durability/request_cache.h"
#include "server/durability/storage/stored.pb.h"
#include "server/formats/snapshot.h"
#include "server/scheduling/work_class.h"

namespace physd::server {

HostedWorld::HostedWorld(WorldOptions options, Contents contents,
                         Services& services)
    : options_(std::move(options)),
      services_(services),
      contents_(std::move(contents)) {
  const auto [publisher, recorder, replies] = streams_.observers();
  world_.set_observers({&pacer_, &summary_, &warnings_, publisher, recorder,
                        replies, &journal_, &steps_});
}

absl::Status HostedWorld::BeginNew() {
  world_.SetPaused(options_.paused);
  if (!options_.durable) return absl::OkStatus();
  const auto memory = services_.limits.Reserve(
      "durable", contents_.start.size() + BytesToWriteSnapshot(simulation()));
  if (!memory.ok()) return memory.status();
  return journal_.Begin(StatusToStore());
}

storage::Status HostedWorld::StatusToStore() const {
  storage::Status status;
  status.set_tick(world_.status().tick);
  status.set_lease_seconds(options_.lease.count());
  status.set_recover_paused(options_.recover_paused);
  status.set_pause_on_lapse(options_.pause_on_lapse);
  return status;
}

void HostedWorld::BeginRecovered(Recovered& recovered) {
  const std::string& problem = recovered.problem;
  contents_.requests.RestartWindows(Clock::now());
  world_.SetPaused(options_.paused || !problem.empty());
  world_.set_stop_reason(problem.empty() ? recovered.status.stop_reason()
                                         : problem);
  if (!problem.empty()) services_.Log(options_.name, "stopped: " + problem);
  if (options_.durable) journal_.Resume(recovered, /*after_failure=*/false);
}

// Other worlds have pushed this one out of the caches since its last turn.
// Other worlds have had the cache since this one's last turn. Its jobs read the
// same records as its step, so they are asked for before either.
void HostedWorld::BeginTurn() {
  PrefetchWhole(*this);
  PrefetchWhole(simulation());
  world_.world().Prefetch();
  pacer_.SkipIdleTicks();
}

NextStep HostedWorld::next_step() const {
  return steps_.active() ? steps_.next_step() : pacer_.next_step();
}

void HostedWorld::Advance(Executor& executor) {
  if (!steps_.active()) return pacer_.TakeDueTick(executor);
  if (const std::optional<absl::Status> ended = steps_.Advance(executor))
    FinishSteps(*ended);
}

void HostedWorld::FinishSteps(const absl::Status& status) {
  const CostScope cost(*meter(), Activity::kPublish);
  streams_.Flush();
  if (status.ok()) {
    Describe(steps_.response().mutable_world());
    steps_.WriteResult(streams_.publisher());
  }
  journal_.NoteTick();
  Acknowledge(status, steps_.End());
}

int HostedWorld::BriefSteps(Seconds walk_time) const {
  if (!world_.status().paused || steps_.active() || options_.durable ||
      !open_.ok() || !streams_.empty() || !IsShort(walk_time))
    return 0;
  const int count = BriefStepCount(world_.world(), world_.expected_tick_time());
  return static_cast<int>(
      std::min<uint64_t>(count, simulation().TicksWithNoBatch()));
}

HostedWorld::Schedule HostedWorld::EndTurn() {
  const bool ticking = pacer_.ticking();
  load_.Update(open_.ok(), ticking);
  if (!world_.status().closed) summary_.Update();
  const NextStep step = next_step();
  const Seconds walk_time = TimeToWalk(model());
  return {
      .next_step = step,
      .next_update = load_.next_update(),
      .jobs = {.walk_time = walk_time,
               .overrunning = world_.status().overrunning,
               .writes_wait = steps_.active(),
               .next_tick = ticking ? std::optional(step.lane) : std::nullopt},
      .brief_steps = BriefSteps(walk_time)};
}

void HostedWorld::Describe(v1::World* message) {
  summary_.Update();
  summary_.Describe(message);
}

absl::Status HostedWorld::Apply(const v1::ApplyCommandsRequest& request,
                                v1::ApplyCommandsResponse& response) {
  // A cache of fewer bytes need not ask for memory.
  constexpr size_t kNegligibleCacheBytes = size_t{1} << 20;
  RequestCache& requests = contents_.requests;
  absl::Status addressed =
      CheckFence(request.fence(), ownership().fence, ownership().owner);
  addressed.Update(CheckEpoch(request.epoch(), world_.status().epoch));
  const absl::Status status =
      requests.ApplyOnce(request, response, Clock::now(), [&] {
        PHYSD_RETURN_IF_ERROR(addressed);
        if (!request.request_id().empty() &&
            requests.bytes() > kNegligibleCacheBytes) {
          PHYSD_RETURN_IF_ERROR(
              services_.limits.Reserve("request_id", 1, requests.bytes())
                  .status());
        }
        return world_.Apply(request, response);
      });
  return status.ok() || addressed.ok() ? status : addressed;
}

void HostedWorld::SetPaused(bool paused) {
  journal_.NoteTick();
  world_.SetPaused(paused);
}

void HostedWorld::PauseOnLapse() {
  if (paused()) return;
  services_.Log(options_.name, "paused, since its lease ran out");
  world_.set_stop_reason("its lease ran out");
  SetPaused(true);
}

void HostedWorld::SetOwnership(Ownership ownership) {
  world_.set_ownership(std::move(ownership));
  journal_.PutOwnership();
  summary_.UpdateOwnership();
}

absl::Status HostedWorld::StepNow(int ticks, Lane lane,
                                  absl::FunctionRef<bool()> cancelled) {
  absl::Status status = steps_.TakeNow(ticks, services_.lanes[lane], cancelled);
  streams_.Flush();
  journal_.NoteTick();
  return status;
}

// A reply goes before the frame that shows its edits. In a running world, those
// travel with the next tick's frame.
void HostedWorld::Acknowledge(const absl::Status& status, Done done) {
  if (!world_.status().closed) summary_.Update();
  journal_.Acknowledge(status, std::move(done));
  if (world_.status().paused) world_.PublishEdits();
}

bool HostedWorld::RollBack(const StoreWriter::Chain& failed,
                           const absl::Status& failure) {
  if (world_.status().closed || !journal_.Suspend(failed)) return true;
  if (steps_.active()) steps_.End()(failure);
  if (open_.ok()) world_.Stop(failure);
  absl::StatusOr<Recovered> stored = Recover(services_, options_.name);
  open_ = stored.ok() ? absl::OkStatus() : failure;
  if (stored.ok()) {
    world_.Replace([&](Simulation& present) {
      present = std::move(*stored->contents.simulation);
    });
    stored->contents.simulation = std::move(contents_.simulation);
    contents_ = std::move(stored->contents);
    journal_.Resume(*stored, /*after_failure=*/true);
    world_.set_ownership(OwnershipIn(stored->status));
    summary_.UpdateOwnership();
  }
  summary_.Update();
  return stored.ok();
}

absl::Status HostedWorld::Close(const absl::Status& reason) {
  if (steps_.active()) FinishSteps(reason);
  world_.PublishEdits();
  const bool deleted = absl::IsNotFound(reason);
  // One that could not be read back stays as it is on the disk.
  absl::Status stored = deleted || !open_.ok()
                            ? absl::OkStatus()
                            : journal_.StoreLastState(StatusToStore());
  open_ = reason;
  world_.Close(deleted ? absl::OkStatus() : reason);
  // Its memory and its load are then gone by the time that a deletion is
  // answered.
  *contents_.simulation =
      Simulation(Model(*World::Create(), services_.context()));
  contents_ = {std::move(contents_.simulation)};
  services_.memory.NoteFreed();
  load_.Update(/*open=*/false, /*ticking=*/false);
  return stored;
}

}  // namespace physd::server
