#include "server/runtime/live_world.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/runtime/names.h"
#include "server/scene/describe.h"
#include "server/scene/frames.h"
#include "server/scene/touch_changes.h"

namespace physd::runtime {
namespace {

// Steps for a call are taken for this long at a time, with reads in between.
// They go to the background if all that are left would take longer.
constexpr std::chrono::milliseconds kSlice(2);
// A first guess at a step's time, for each awake body and substep.
constexpr Seconds kGuessPerBody(0.5e-6);
// An idle world with commands queued looks at its clock at least this often.
constexpr double kLongestNapSeconds = 2;

constexpr int kMostCalledTicks = 1'000'000;
constexpr uint32_t kDefaultResponseBytes = 4 << 20;
// No event is smaller in a response, which bounds how many are worth keeping.
constexpr size_t kLeastEventBytes = 12;
constexpr size_t kMostKeptEvents = 4'000'000;

constexpr int kLargeItemCount = 1000;
constexpr size_t kLargeShapeBytes = size_t{256} << 10;
constexpr int kMostLoggedWarnings = 10;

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

LiveWorld::LiveWorld(const std::string& name, Seconds lease,
                     std::unique_ptr<scene::Simulation> simulation,
                     WarningLog log)
    : simulation_(std::move(simulation)),
      log_(std::move(log)),
      epoch_(NewEpoch()),
      lease_(lease),
      publisher_(simulation_->model(), header_),
      recorder_(*simulation_) {
  header_.set_world(name);
  header_.set_epoch(epoch_);
  header_.set_sequence(1);
  header_.set_paused(true);
  UpdateHeader();
  last_step_times_.fill(kGuessPerBody * world().awake_body_count() *
                        world().settings().substeps);
}

void LiveWorld::SkipIdleTicks() {
  if (!clock_) return;
  const uint64_t ticks =
      std::min(simulation_->IdleTicks(), clock_->DueCount(Clock::now()));
  if (ticks == 0 || !model().SkipTicks(ticks).ok()) return;
  clock_->Advance(ticks);
  UpdateHeader();
}

LiveWorld::NextStep LiveWorld::next_step() const {
  if (step_call_) {
    const Time now = Clock::now();
    return {Time::min(), now + kSlice,
            expected_step_time() * step_call_->ticks_left > kSlice};
  }
  if (!clock_) return {};
  const uint64_t idle = simulation_->IdleTicks();
  if (idle == scene::Simulation::kForEver) return {};
  const uint64_t ahead = std::min(
      idle, static_cast<uint64_t>(kLongestNapSeconds * clock_->rate_hz()));
  return {clock_->DueTime(ahead), clock_->DueTime(ahead + 1),
          expected_step_time().count() * clock_->rate_hz() > 1,
          expected_step_time()};
}

void LiveWorld::Advance(Executor& executor) {
  if (step_call_) return TakeCalledSteps(executor);
  // An idle tick that has come due during the turn is left for the next.
  if (clock_ && simulation_->IdleTicks() == 0 &&
      clock_->DueCount(Clock::now()) > 0) {
    TakeDueTick(executor);
  }
}

bool LiveWorld::large() const {
  const int items =
      world().body_count() + world().collider_count() + world().joint_count();
  return items > kLargeItemCount ||
         simulation_->model().shape_cache().largest_source_bytes() >
             kLargeShapeBytes;
}

void LiveWorld::Describe(v1::World* message) {
  message->set_name(header_.world());
  message->set_epoch(header_.epoch());
  message->set_sequence(header_.sequence());
  message->set_tick(world().tick());
  message->set_paused(!clock_);
  scene::Describe(world(), message->mutable_settings());
  message->set_body_count(world().body_count());
  message->set_awake_body_count(world().awake_body_count());
  message->set_collider_count(world().collider_count());
  message->set_joint_count(world().joint_count());
  message->set_subscriber_count(publisher_.subscriber_count());
  message->set_dropped_ticks(header_.dropped_ticks());
  *message->mutable_profile() = simulation_->profile();
  message->set_server_time(header_.server_time());
  message->set_lease_seconds(lease_.count());
  for (const auto& [name, save] : saves_.all()) message->add_saves(name);
  message->set_encoded_frames(publisher_.encoded_frames());
}

void LiveWorld::SetPaused(bool paused) {
  if (paused == !clock_) return;
  clock_.reset();
  if (!paused) clock_.emplace(world().settings().tick_rate_hz, Clock::now());
  header_.set_paused(paused);
  edit_events_ = Publish(Clock::now())->events;
}

absl::Status LiveWorld::Apply(const v1::ApplyCommandsRequest& request,
                              v1::ApplyCommandsResponse& response) {
  absl::Status status = receipts_.ApplyOnce(
      request, response, Clock::now(),
      [&] { return simulation_->Apply(request, response); });
  FollowTickRate();
  return status;
}

void LiveWorld::PublishIfPaused() {
  if (!clock_) PublishEdits();
}

bool LiveWorld::FlushWithNextFrame(const std::shared_ptr<Feed>& feed) {
  if (!ticking()) return false;
  if (feeds_to_flush_.empty() || feeds_to_flush_.back() != feed)
    feeds_to_flush_.push_back(feed);
  return true;
}

void LiveWorld::FlushFeeds(Time deadline) {
  for (const std::shared_ptr<Feed>& feed : feeds_to_flush_)
    feed->Push({}, deadline);
  feeds_to_flush_.clear();
}

void LiveWorld::StartSteps(const v1::StepWorldRequest& request,
                           v1::StepWorldResponse& response, const Call& call) {
  if (const absl::Status status = CheckSteps(request, !clock_); !status.ok()) {
    return call.finish(status);
  }
  step_call_ = {&request, &response, call, std::max(request.ticks(), 1)};
  step_call_->changes.events = std::exchange(edit_events_, {});
}

void LiveWorld::Subscribe(Subscription subscription) {
  Feed& feed = subscription.seat->feed();
  if (absl::IsNotFound(open_)) {
    // It was deleted just now, so its first frame is its last.
    v1::Frame frame = header_;
    frame.set_whole(v1::WHOLE_REASON_FIRST);
    return feed.Push(PackFrame(frame.SerializeAsString()), Clock::now());
  }
  if (!open_.ok()) return feed.End(open_);
  PublishEdits();
  publisher_.Add(std::move(subscription));
  publisher_.CatchUp();
}

void LiveWorld::CatchUpSubscribers() {
  PublishEdits();
  publisher_.CatchUp();
  recorder_.Continue(false);
}

void LiveWorld::Record(std::shared_ptr<Seat> seat) {
  PublishEdits();
  recorder_.Add(std::move(seat));
}

absl::StatusOr<const scene::Simulation*> LiveWorld::StateAt(
    const std::string& save) {
  if (!save.empty()) return saves_.Find(save);
  PublishEdits();
  return simulation_.get();
}

void LiveWorld::Restore(absl::FunctionRef<void(scene::Simulation&)> replace) {
  PublishEdits();
  recorder_.Close(absl::AbortedError(
      "world: was restored, which a recording cannot follow"));
  const v1::Profile profile = simulation_->profile();
  const std::vector<ColliderPair> touching =
      clock_ ? std::vector<ColliderPair>() : world().TouchingPairs();
  replace(*simulation_);
  simulation_->set_profile(profile);
  if (!clock_) scene::AddTouchChanges(touching, world(), edit_events_);
  receipts_ = {};
  FollowTickRate();
  header_.set_epoch(epoch_ = NewEpoch());
  header_.set_sequence(header_.sequence() + 1);
  UpdateHeader();
  publisher_.Restart();
  FlushFeeds(Clock::now());
}

void LiveWorld::Close(const absl::Status& reason) {
  if (step_call_) FinishSteps(reason);
  PublishEdits();
  FlushFeeds(Clock::now());
  clock_.reset();
  open_ = reason;
  header_.set_sequence(header_.sequence() + 1);
  header_.set_deleted(true);
  const absl::Status ending =
      absl::IsNotFound(reason) ? absl::OkStatus() : reason;
  recorder_.Close(ending);
  publisher_.Close(ending);
}

// The lesser of two, since any one step may have been preempted.
Seconds LiveWorld::expected_step_time() const {
  return std::min(last_step_times_[0], last_step_times_[1]);
}

void LiveWorld::Step(Executor& executor) {
  last_step_times_ = {last_step_times_[1],
                      Seconds(simulation_->Step(&executor))};
}

int LiveWorld::StepOrSkip(int most, Executor& executor) {
  const uint64_t idle = std::min<uint64_t>(simulation_->IdleTicks(), most);
  if (idle > 0 && model().SkipTicks(idle).ok()) return static_cast<int>(idle);
  Step(executor);
  return 1;
}

void LiveWorld::TakeDueTick(Executor& executor) {
  header_.set_dropped_ticks(header_.dropped_ticks() +
                            clock_->DropLateTicks(Clock::now()));
  clock_->Advance(1);
  const Time deadline = clock_->DueTime();
  world().Prefetch();
  Step(executor);
  FollowTickRate();
  Publish(deadline);
}

void LiveWorld::TakeCalledSteps(Executor& executor) {
  StepCall& steps = *step_call_;
  if (steps.call.cancelled()) return FinishSteps(absl::CancelledError());
  const size_t most_events = std::min(
      ResponseLimit(*steps.request) / kLeastEventBytes, kMostKeptEvents);
  const Time end = Clock::now() + kSlice;
  do {
    steps.ticks_left -= StepOrSkip(steps.ticks_left, executor);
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

void LiveWorld::WriteStepResult(const StepCall& steps) {
  v1::StepWorldResponse& response = *steps.response;
  const v1::StepView view = steps.request->view();
  Describe(response.mutable_world());
  if (steps.too_large) return response.set_too_large(true);
  if (view == v1::STEP_VIEW_REPORT) {
    scene::WriteReport(*simulation_, steps.changes.events,
                       response.mutable_report());
  } else {
    *response.mutable_frame() = header_;
    scene::WriteChanges(model(), nullptr, steps.changes,
                        {view == v1::STEP_VIEW_FRAME_WITH_VELOCITIES},
                        response.mutable_frame());
  }
  if (response.ByteSizeLong() > ResponseLimit(*steps.request)) {
    response.set_too_large(true);
  }
}

void LiveWorld::FinishSteps(const absl::Status& status) {
  step_call_->call.finish(status);
  step_call_.reset();
}

void LiveWorld::FollowTickRate() {
  const double rate_hz = world().settings().tick_rate_hz;
  if (clock_ && clock_->rate_hz() != rate_hz)
    clock_.emplace(rate_hz, Clock::now());
}

void LiveWorld::UpdateHeader() {
  header_.set_tick(world().tick());
  header_.set_server_time(
      ServerTime(clock_ ? clock_->LastDueTime() : Clock::now()));
}

SharedChanges LiveWorld::Publish(Time deadline) {
  const auto changes = std::make_shared<scene::Changes>(model().TakeChanges());
  changes->NoteSleepers(world());
  header_.set_sequence(header_.sequence() + 1);
  UpdateHeader();
  LogWarnings(*changes);
  const bool more_to_come = changes->stepped && simulation_->IdleTicks() == 0;
  publisher_.Publish(changes, more_to_come, deadline);
  recorder_.Continue(more_to_come);
  FlushFeeds(deadline);
  return changes;
}

void LiveWorld::PublishEdits() {
  if (!model().changed()) return;
  const SharedChanges changes = Publish(Clock::now());
  if (clock_) return;
  edit_events_.insert(edit_events_.end(), changes->events.begin(),
                      changes->events.end());
}

void LiveWorld::LogWarnings(const scene::Changes& changes) {
  if (warnings_logged_ >= kMostLoggedWarnings) return;
  for (const std::string& warning : scene::WarningsIn(changes.events)) {
    const bool last = ++warnings_logged_ == kMostLoggedWarnings;
    log_(
        absl::StrCat("world ", header_.world(), ": ", warning,
                     last ? " (further warnings are only in its events)" : ""));
    if (last) return;
  }
}

}  // namespace physd::runtime
