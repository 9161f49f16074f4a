#include "server/sim/simulation.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/base/error_details.h"
#include "server/base/errors.h"
#include "server/sim/commands/batch.h"
#include "server/sim/footprint.h"
#include "server/sim/profile.h"

namespace physd::server {
namespace {

absl::Status StepTaken(const char* field, uint64_t tick, const World& world) {
  const std::string next = absl::StrCat(world.tick() + 1);
  return WithReason(AtField(field, absl::OutOfRangeError(absl::StrCat(
                                       "step ", tick,
                                       " has been taken; the next is ", next))),
                    "TICK_TAKEN", {{"next_tick", next}});
}

template <typename Outcome>
absl::Status ApplyBatch(Model& model, const Commands& commands,
                        bool skip_missing, Outcome& outcome) {
  Batch batch(model);
  PHYSD_RETURN_IF_ERROR(batch.Plan(commands, skip_missing));
  PHYSD_RETURN_IF_ERROR(batch.Commit(*outcome.mutable_results()));
  model.MoveWarningsTo(*outcome.mutable_warnings());
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckCalledTicks(int ticks) {
  constexpr int kMost = 1'000'000;
  if (ticks >= 1 && ticks <= kMost) return absl::OkStatus();
  return InvalidField("ticks", "must be from 1 to ", kMost, ", but is ", ticks);
}

std::string Simulation::StateHash() const {
  return absl::StrCat(absl::Hex(world().StateHash(), absl::kZeroPad16));
}

ShapeBuilds Simulation::ShapesFor(
    const v1::ApplyCommandsRequest& request) const {
  return queue_.ShapesFor(model_, request.commands(), request.tick());
}

absl::Status Simulation::Apply(const v1::ApplyCommandsRequest& request,
                               v1::ApplyCommandsResponse& response,
                               CommandLog log) {
  if (!v1::LatePolicy_IsValid(request.if_late()))
    return InvalidField("if_late", "has the unknown value ", request.if_late());
  PHYSD_RETURN_IF_ERROR(
      CheckRange("player", request.player(), 0, kMostPlayers));
  if (request.last_tick() != 0 && request.last_tick() <= world().tick())
    return StepTaken("last_tick", request.last_tick(), world());
  const absl::StatusOr<IdSet<uint64_t>> cancelled = BatchesToCancel(request);
  if (!cancelled.ok()) return cancelled.status();
  const bool queued = request.tick() > world().tick();
  PHYSD_RETURN_IF_ERROR(queued ? Enqueue(request, response)
                               : ApplyNow(request, response));
  if (!cancelled->empty()) Cancel(*cancelled);
  log({world().tick(), AcceptedBatch{request, queued}});
  return absl::OkStatus();
}

absl::StatusOr<IdSet<uint64_t>> Simulation::BatchesToCancel(
    const v1::ApplyCommandsRequest& request) const {
  IdSet<uint64_t> ids;
  if (request.cancel_batches().empty() && !request.cancel_all_batches())
    return ids;
  const IdSet<uint64_t> queued = queue_.ClientIds();
  for (int i = 0; i < request.cancel_batches_size(); ++i) {
    const uint64_t id = request.cancel_batches(i);
    if (queued.contains(id)) {
      ids.insert(id);
    } else if (!request.skip_missing()) {
      return InField(
          "cancel_batches", i,
          absl::NotFoundError(absl::StrCat("no batch ", id, " is queued")));
    }
  }
  return request.cancel_all_batches() ? queued : ids;
}

void Simulation::Cancel(const IdSet<uint64_t>& ids) {
  queue_.Cancel(ids);
  for (const uint64_t id : ids) {
    auto outcome = std::make_shared<v1::BatchFinished>();
    outcome->set_batch_id(id);
    WriteStatus(absl::CancelledError("a later batch cancelled it"), *outcome);
    model_.AddEvent({world().tick(), std::move(outcome)});
  }
}

absl::Status Simulation::ApplyNow(const v1::ApplyCommandsRequest& request,
                                  v1::ApplyCommandsResponse& response) {
  if (request.tick() != 0 && request.if_late() != v1::LATE_POLICY_APPLY_NOW)
    return StepTaken("tick", request.tick(), world());
  response.set_late(request.tick() != 0);
  response.set_tick(world().tick() + 1);
  return ApplyBatch(model_, request.commands(), request.skip_missing(),
                    response);
}

absl::Status Simulation::Enqueue(const v1::ApplyCommandsRequest& request,
                                 v1::ApplyCommandsResponse& response) {
  ShapeBuilds shapes = ShapesFor(request);
  shapes.Run();
  // Ids may come and go before its tick, but a bad value will stay bad.
  absl::Status rehearsed = Batch(model_).Plan(request.commands(), true);
  if (absl::IsInvalidArgument(rehearsed) ||
      absl::IsResourceExhausted(rehearsed))
    return rehearsed;
  PHYSD_RETURN_IF_ERROR(InField("commands", shapes.CheckMemory()));
  v1::ScriptEntry entry;
  *entry.mutable_commands() = request.commands();
  entry.set_skip_missing(request.skip_missing());
  entry.set_tick(request.tick());
  entry.set_batch_id(last_batch_id_ + 1);
  PHYSD_RETURN_IF_ERROR(CheckRoomInQueue(BatchQueue::BytesFor(entry)));
  queue_.Add(entry, shapes);
  ++last_batch_id_;
  response.set_tick(request.tick());
  response.set_batch_id(last_batch_id_);
  return absl::OkStatus();
}

absl::Status Simulation::CheckRoomInQueue(size_t bytes) const {
  const Limits& limits = model_.limits();
  const size_t queued = queue_.client_bytes();
  PHYSD_RETURN_IF_ERROR(AtField(
      "tick", CheckMebibytes("a world's queue of batches", queued + bytes,
                             limits.queue_mib, "queue-mib")));
  return limits.Reserve("tick", bytes, BytesOf(world()) + queued).status();
}

bool Simulation::ApplyQueued(const v1::ScriptEntry& entry) {
  auto outcome = std::make_shared<v1::BatchFinished>();
  const std::string& expected = entry.expected_state_hash();
  const absl::Status status =
      expected.empty() || absl::EqualsIgnoreCase(expected, StateHash())
          ? ApplyBatch(model_, entry.commands(), entry.skip_missing(), *outcome)
          : AtField("expected_state_hash",
                    absl::DataLossError(absl::StrCat("is ", Quote(expected),
                                                     ", but the world's is ",
                                                     StateHash())));

  if (entry.batch_id() == 0 && status.ok() && outcome->warnings().empty())
    return true;
  outcome->set_batch_id(entry.batch_id());
  WriteStatus(status, *outcome);
  model_.AddEvent({world().tick() + 1, std::move(outcome)});
  return status.ok();
}

void Simulation::ApplyDueBatches(CommandLog log) {
  for (uint32_t place = 0; const auto entry = TakeDueBatch(); ++place)
    log({world().tick(), DueBatch{*entry, place, !ApplyQueued(*entry)}});
}

absl::StatusOr<double> Simulation::Step(Executor* executor, AdmitPairs admit,
                                        CommandLog log) {
  ApplyDueBatches(log);
  absl::StatusOr<double> seconds = model_.Step(executor, admit);
  if (!seconds.ok()) return seconds;
  AddStep(world().profile(), *seconds, profile_);
  log({world().tick() - 1, TakenStep{model_.changes().events, *seconds}});
  return seconds;
}

uint64_t Simulation::IdleTicks() const {
  return world().idle() && !model_.changed() ? TicksWithNoBatch() : 0;
}

uint64_t Simulation::TicksWithNoBatch() const {
  const std::optional<uint64_t> next = queue_.next_tick();
  return next ? *next - world().tick() - 1 : kForEver;
}

}  // namespace physd::server
