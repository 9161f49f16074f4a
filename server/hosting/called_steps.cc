// The methods of HostedWorld that step it for a StepWorld call.
#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/frames/frame_encoder.h"
#include "server/frames/frame_length.h"
#include "server/hosting/hosted_world.h"
#include "server/sim/describe.h"
#include "server/sim/footprint.h"
#include "server/sim/report.h"

namespace physd::server {
namespace {

// Steps for a call are taken for this long at a time, with reads in between.
// They go to the background if all that are left would take longer.
constexpr std::chrono::milliseconds kSlice(2);
// Brief steps take this long in all. The world is so small that no edit can
// make the forecast wrong by much.
constexpr Seconds kBriefTime(100e-6);
constexpr int kMostBriefItems = 200;
constexpr int kMostCalledTicks = 1'000'000;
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
  if (request.has_ticks() &&
      (request.ticks() < 1 || request.ticks() > kMostCalledTicks)) {
    return absl::InvalidArgumentError(
        absl::StrCat("ticks: must be from 1 to ", kMostCalledTicks, ", but is ",
                     request.ticks()));
  }
  if (!v1::StepView_IsValid(request.view())) {
    return absl::InvalidArgumentError(
        absl::StrCat("view: has the unknown value ", request.view()));
  }
  if (!paused) {
    return absl::FailedPreconditionError(
        "name: the world is running; pause it to step it by call");
  }
  return absl::OkStatus();
}

}  // namespace

void HostedWorld::StartSteps(const v1::StepWorldRequest& request,
                             v1::StepWorldResponse& response,
                             const Call& call) {
  if (const absl::Status status = CheckSteps(request, !clock_); !status.ok()) {
    return call.finish(status);
  }
  header_.clear_stop_reason();
  step_call_ = {&request, &response, call, std::max(request.ticks(), 1)};
  step_call_->changes.events = std::exchange(edit_events_, {});
}

int HostedWorld::brief_steps() const {
  if (clock_ || step_call_ || durable_ || !open_.ok() || large() ||
      item_count() > kMostBriefItems || !publisher_.empty() ||
      !recorder_.empty())
    return 0;
  constexpr Seconds kLeastStepTime(1e-6);
  const auto steps = static_cast<uint64_t>(
      kBriefTime / std::max(expected_step_time(), kLeastStepTime));
  return static_cast<int>(std::min(steps, simulation_->TicksWithNoBatch()));
}

HostedWorld::NextStep HostedWorld::NextCalledStep() const {
  return {Time::min(), Clock::now() + kSlice,
          expected_step_time() * step_call_->ticks_left > kSlice};
}

absl::StatusOr<int> HostedWorld::StepOrSkip(int most, Executor& executor) {
  const uint64_t idle = std::min<uint64_t>(simulation_->IdleTicks(), most);
  if (idle > 0 && model().SkipTicks(idle).ok()) return static_cast<int>(idle);
  PHYSD_RETURN_IF_ERROR(Step(executor));
  return 1;
}

void HostedWorld::TakeCalledSteps(Executor& executor) {
  StepCall& steps = *step_call_;
  if (steps.call.cancelled()) return FinishSteps(absl::CancelledError());
  const size_t most_events =
      std::min(ResponseLimit(*steps.request) / kLeastEventBytes,
               services_.memory.under_pressure() ? kMostEventsUnderPressure
                                                 : kMostKeptEvents);
  const Time end = Clock::now() + kSlice;
  do {
    const absl::StatusOr<int> ticks = StepOrSkip(steps.ticks_left, executor);
    if (!ticks.ok()) return FinishSteps(ticks.status());
    steps.ticks_left -= *ticks;
    const SharedChanges changes = Publish(end);
    steps.too_large |=
        steps.changes.events.size() + changes->events.size() > most_events;
    if (!steps.too_large) steps.changes.Merge(*changes);
  } while (steps.ticks_left > 0 && Clock::now() < end);
  if (steps.ticks_left > 0) return;
  recorder_.Continue(false);
  WriteStepResult(steps);
  FinishSteps(absl::OkStatus());
}

void HostedWorld::WriteStepResult(const StepCall& steps) {
  v1::StepWorldResponse& response = *steps.response;
  const v1::StepView view = steps.request->view();
  Describe(response.mutable_world());
  const size_t length = view == v1::STEP_VIEW_REPORT
                            ? server::ReportLength(world(), steps.changes)
                            : server::FrameLength(model(), steps.changes);
  const auto memory = server::ReserveToSend("", length, model());
  if (steps.too_large || !memory.ok()) return response.set_too_large(true);
  if (view == v1::STEP_VIEW_REPORT) {
    server::WriteReport(*simulation_, steps.changes.events,
                        response.mutable_report());
  } else {
    *response.mutable_frame() = header_;
    server::WriteChanges(model(), nullptr, steps.changes,
                         {view == v1::STEP_VIEW_FRAME_WITH_VELOCITIES},
                         response.mutable_frame());
  }
  if (response.ByteSizeLong() > ResponseLimit(*steps.request)) {
    response.set_too_large(true);
  }
}

void HostedWorld::FinishSteps(const absl::Status& status) {
  publisher_.EmitHeld();
  if (keeper_) keeper_->NoteTick();
  Acknowledge(status, step_call_->call.finish);
  step_call_.reset();
}

}  // namespace physd::server
