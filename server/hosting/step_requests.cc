#include "server/hosting/step_requests.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "server/base/errors.h"
#include "server/frames/frame_encoder.h"
#include "server/frames/frame_length.h"
#include "server/frames/touch_diff.h"
#include "server/scheduling/scheduler.h"
#include "server/scheduling/work_class.h"
#include "server/sim/footprint.h"
#include "server/sim/model.h"
#include "server/sim/report.h"

namespace physd::server {
namespace {

constexpr uint32_t kDefaultResponseBytes = 4 << 20;
// No event is smaller in a response, which bounds how many are worth keeping.
constexpr size_t kLeastEventBytes = 12;
constexpr size_t kMostKeptEvents = 4'000'000;
constexpr size_t kMostEventsUnderPressure = 20'000;

size_t ResponseLimit(const v1::StepWorldRequest& request) {
  return request.has_max_response_bytes() ? request.max_response_bytes()
                                          : kDefaultResponseBytes;
}

absl::Status CheckSteps(const v1::StepWorldRequest& request, bool paused) {
  if (request.has_ticks())
    PHYSD_RETURN_IF_ERROR(CheckCalledTicks(request.ticks()));
  if (!v1::StepView_IsValid(request.view()))
    return InvalidField("view", "has the unknown value ", request.view());
  return paused ? absl::OkStatus() : NotPaused("name");
}

}  // namespace

absl::Status NotPaused(const char* field) {
  return AtField(field,
                 absl::FailedPreconditionError(
                     "the world is running; pause it to step it by call"));
}

absl::Status StepRequests::TakeNow(int ticks, Executor& executor,
                                   absl::FunctionRef<bool()> cancelled) {
  if (ticks > 0) world_.set_stop_reason("");
  for (int left = ticks; left > 0;) {
    if (left < ticks && cancelled()) return absl::CancelledError();
    const absl::StatusOr<int> taken =
        StepOrSkip(left, executor, Clock::now() + kStepSlice);
    edit_events_.clear();
    if (!taken.ok()) return taken.status();
    left -= *taken;
  }
  return absl::OkStatus();
}

absl::Status StepRequests::Start(const v1::StepWorldRequest& request,
                                 v1::StepWorldResponse& response,
                                 const Call& call) {
  PHYSD_RETURN_IF_ERROR(CheckSteps(request, world_.status().paused));
  world_.set_stop_reason("");
  call_ = std::make_unique<StepCall>(
      StepCall{request, response, call, std::max(request.ticks(), 1)});
  call_->changes.events = std::exchange(edit_events_, {});
  return absl::OkStatus();
}

NextStep StepRequests::next_step() const {
  return {Time::min(), Clock::now() + Scheduler::kCallDeadline,
          LaneForCalledSteps(world_.expected_tick_time(), call_->ticks_left)};
}

absl::StatusOr<int> StepRequests::StepOrSkip(int most, Executor& executor,
                                             Time deadline) {
  const uint64_t idle =
      std::min<uint64_t>(world_.simulation().IdleTicks(), most);
  if (idle > 0 && world_.SkipTicks(idle).ok()) {
    world_.Publish(deadline);
    return static_cast<int>(idle);
  }
  PHYSD_RETURN_IF_ERROR(world_.Tick(executor, deadline));
  return 1;
}

std::optional<absl::Status> StepRequests::Advance(Executor& executor) {
  if (call_->call.cancelled()) return absl::CancelledError();
  const Time end = Clock::now() + kStepSlice;
  do {
    const absl::StatusOr<int> ticks =
        StepOrSkip(call_->ticks_left, executor, end);
    if (!ticks.ok()) return ticks.status();
    call_->ticks_left -= *ticks;
    if (call_->ticks_left == 0) return absl::OkStatus();
  } while (Clock::now() < end);
  return std::nullopt;
}

void StepRequests::Gather(const Changes& changes) {
  if (call_->request.view() == v1::STEP_VIEW_NONE) return;
  const size_t most_events = std::min(
      ResponseLimit(call_->request) / kLeastEventBytes,
      memory_.under_pressure() ? kMostEventsUnderPressure : kMostKeptEvents);
  call_->too_large |=
      call_->changes.events.size() + changes.events.size() > most_events;
  if (!call_->too_large) call_->changes.Merge(changes);
}

void StepRequests::WriteResult(const Publisher& publisher) {
  const Model& model = world_.simulation().model();
  const Changes& changes = call_->changes;
  v1::StepWorldResponse& result = response();
  const v1::StepView view = call_->request.view();
  if (view == v1::STEP_VIEW_NONE) return;
  const size_t length = view == v1::STEP_VIEW_REPORT
                            ? ReportLength(world_.world(), changes)
                            : FrameLength(model, changes);
  const auto memory = ReserveToSend("", length, model);
  if (call_->too_large || !memory.ok()) return result.set_too_large(true);
  if (view == v1::STEP_VIEW_REPORT) {
    WriteReport(world_.simulation(), changes.events, result.mutable_report());
  } else {
    publisher.WriteHeader(result.mutable_frame());
    WriteChanges(model, nullptr, changes,
                 {view == v1::STEP_VIEW_FRAME_WITH_VELOCITIES},
                 result.mutable_frame());
  }
  if (result.ByteSizeLong() > ResponseLimit(call_->request))
    result.set_too_large(true);
}

// A call that a stop ends returns no events, so the next call gets those.
void StepRequests::OnChanges(const Publication& publication) {
  const Changes& changes = *publication.changes;
  if (!world_.status().paused) return edit_events_.clear();
  if (active() && publication.stop.ok()) return Gather(changes);
  edit_events_.insert(edit_events_.end(), changes.events.begin(),
                      changes.events.end());
}

void StepRequests::OnReplacing() {
  if (world_.status().paused) touching_ = world_.world().TouchingPairs();
}

void StepRequests::OnReplaced() {
  if (!world_.status().paused) return;
  AddTouchChanges(std::exchange(touching_, {}), world_.world(), edit_events_);
}

}  // namespace physd::server
