#include "server/durability/replay.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "physd/v1/body.pb.h"
#include "server/base/limits.h"
#include "server/durability/stored_items.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/work_class.h"
#include "server/sim/command_log.h"

namespace physd::server {

Replay::Replay(Services& services, Simulation& simulation,
               RequestCache& requests, const Origin& origin)
    : services_(services),
      simulation_(simulation),
      requests_(requests),
      origin_(origin),
      step_memory_(services.memory) {
  simulation_.model().set_limits(Limits::Widest());
  simulation_.model().HoldStructure(holds_structure());
}

Replay::~Replay() {
  simulation_.model().TakeChanges();
  simulation_.model().HoldStructure(false);
  simulation_.model().set_limits(services_.limits);
  simulation_.set_profile({});
}

void Replay::Apply(const storage::Entry& entry) {
  StepUntil(entry.tick());
  if (entry.has_step()) return Step(entry.step());
  v1::ApplyCommandsRequest request;
  request.ParseFromString(entry.request());
  ApplyBatch(request, entry.tick() + 1);
}

void Replay::StepUntil(uint64_t last) {
  while (!halted_ && tick() < last) {
    const uint64_t idle = std::min(simulation_.IdleTicks(), last - tick());
    if (idle == 0 || !simulation_.model().SkipTicks(idle).ok()) Step({});
  }
}

void Replay::ApplyBatch(const v1::ApplyCommandsRequest& request,
                        uint64_t batch_tick) {
  v1::ApplyCommandsResponse response;
  const absl::Status status = simulation_.Apply(request, response);
  if (!status.ok()) {
    NoteProblem(absl::StrCat("a batch of tick ", batch_tick), status);
    v1::ApplyCommandsRequest lenient = request;
    lenient.set_skip_missing(true);
    if (!simulation_.Apply(lenient, response).ok()) return;
  }
  requests_.Remember(request, response, Clock::now());
}

void Replay::ApplyDueBatches(const storage::StepOutcome& outcome) {
  for (uint32_t place = 0; auto due = simulation_.TakeDueBatch(); ++place) {
    if (std::ranges::binary_search(outcome.refused_batches(), place)) continue;
    v1::ApplyCommandsRequest request;
    request.mutable_commands()->Swap(due->mutable_commands());
    request.set_skip_missing(due->skip_missing());
    ApplyBatch(request, due->tick());
  }
}

// A journal of format 1 does not say which were refused. The daemon most likely
// has the limits that it had then.
void Replay::GuessDueBatches() {
  Limits limits = services_.limits;
  limits.memory = nullptr;
  simulation_.model().set_limits(limits);
  bool refused = false;
  simulation_.ApplyDueBatches([&](const LogEntry& entry) {
    refused |= std::get<DueBatch>(entry.what).refused;
  });
  simulation_.model().set_limits(Limits::Widest());
  if (!refused) return;
  if (structure_in_doubt_) {
    NoteProblem(absl::StrCat("a queued batch of tick ", tick() + 1),
                absl::AbortedError("this revision of the engine refuses it"));
  }
  structure_in_doubt_ |= !origin_.same_engine;
}

void Replay::Step(const storage::StepOutcome& outcome) {
  if (!halted_) {
    origin_.has_steps ? ApplyDueBatches(outcome) : GuessDueBatches();
    const StepMemory::Outcome step =
        step_memory_.Step(simulation_, services_.lanes[Lane::kBulk]);
    halted_ = !step.status.ok();
    if (halted_)
      NoteProblem(absl::StrCat("the steps after tick ", tick()), step.status);
    storage::StepOutcome removals;
    AddRemovals(simulation_.model().changes().events, removals);
    structure_in_doubt_ |= !origin_.same_engine && removals.ByteSizeLong() > 0;
  }
  if (halted_ || holds_structure()) TakeOut(outcome);
  simulation_.model().TakeChanges();
}

void Replay::TakeOut(const storage::StepOutcome& outcome) {
  v1::ApplyCommandsRequest request;
  request.set_skip_missing(true);
  for (const uint64_t id : outcome.broken_joints())
    request.add_commands()->mutable_remove_joint()->set_id(id);
  for (const uint64_t id : outcome.disabled_bodies()) {
    v1::Body* body = request.add_commands()->mutable_update_body();
    body->set_id(id);
    body->set_disabled(true);
  }
  for (const uint64_t id : outcome.removed_bodies())
    request.add_commands()->mutable_remove_body()->set_id(id);
  if (!request.commands().empty()) ApplyBatch(request, tick());
}

void Replay::NoteProblem(const std::string& what, const absl::Status& status) {
  if (problem_count_++ == 0)
    first_problem_ = absl::StrCat(what, " (", status.message(), ")");
}

std::string Replay::problem() const {
  if (problem_count_ == 0) return "";
  return absl::StrCat("recovery could not replay ", first_problem_,
                      problem_count_ > 1
                          ? absl::StrCat(" and ", problem_count_ - 1, " more")
                          : "",
                      "; the data folder keeps the journal");
}

}  // namespace physd::server
