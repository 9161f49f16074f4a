#include "server/hosting/hosted_world.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/durability/names.h"
#include "server/frames/frame_encoder.h"
#include "server/frames/touch_diff.h"
#include "server/sim/describe.h"
#include "server/sim/report.h"

namespace physd::server {
namespace {

// A longer step would make others late, whatever its own period.
constexpr Seconds kLongestPromptStep(0.02);
constexpr std::chrono::milliseconds kDiskPollPeriod(2);
// An idle world with commands queued looks at its clock at least this often.
constexpr double kLongestNapSeconds = 2;
// An idle durable world stores its tick at each multiple of this on the clock,
// so that all such worlds share a commit.
constexpr std::chrono::milliseconds kIdleStoringPeriod(500);
// RequestCache of fewer bytes need not ask for memory.
constexpr size_t kNegligibleReceiptBytes = size_t{1} << 20;

constexpr int kLargeItemCount = 1000;
constexpr size_t kLargeShapeBytes = size_t{256} << 10;
constexpr int kMostLoggedWarnings = 10;

}  // namespace

HostedWorld::HostedWorld(const std::string& name, Seconds lease,
                         Contents contents, Services& services)
    : simulation_(std::move(contents.simulation)),
      start_(std::move(contents.start)),
      services_(services),
      epoch_(NewEpoch()),
      lease_(lease),
      publisher_(simulation_->model(), header_, services.memory),
      recorder_(*simulation_),
      receipts_(std::move(contents.receipts)),
      saves_(std::move(contents.saves)),
      step_memory_(services.memory) {
  header_.set_world(name);
  header_.set_epoch(epoch_);
  header_.set_sequence(publisher_.NextSequence());
  header_.set_paused(true);
  UpdateHeader();
}

void HostedWorld::SkipIdleTicks() {
  if (!clock_) return;
  const uint64_t due =
      std::min(simulation_->IdleTicks(), clock_->DueCount(Clock::now()));
  if (due == 0) return;
  const uint64_t ticks =
      keeper_ ? keeper_->AllowTicks(due, clock_->rate_hz()) : due;
  if (ticks < due) held_until_ = Clock::now() + kDiskPollPeriod;
  if (ticks == 0 || !model().SkipTicks(ticks).ok()) return;
  clock_->Advance(ticks);
  UpdateHeader();
  if (keeper_) keeper_->StoreTickIfDue();
}

Time HostedWorld::NextIdleTurn(uint64_t idle_ticks) const {
  Time turn = kNever;
  if (idle_ticks != server::Simulation::kForEver) {
    turn = clock_->DueTime(std::min(
        idle_ticks,
        static_cast<uint64_t>(kLongestNapSeconds * clock_->rate_hz())));
  }
  if (keeper_ == nullptr) return turn;
  const Time due = clock_->DueTime();
  return std::min(turn, due - due.time_since_epoch() % kIdleStoringPeriod +
                            kIdleStoringPeriod);
}

HostedWorld::NextStep HostedWorld::next_step() const {
  if (step_call_) return NextCalledStep();
  if (!clock_) return {};
  const uint64_t idle = simulation_->IdleTicks();
  const Time release = idle == 0 ? clock_->DueTime() : NextIdleTurn(idle);
  if (release == kNever) return {};
  const Time deadline =
      idle == 0 ? clock_->DueTime(1)
                : release + (clock_->DueTime(1) - clock_->DueTime());
  const Seconds length = expected_step_time();
  return {std::max(release, held_until_), deadline,
          length.count() * clock_->rate_hz() > 1 || length > kLongestPromptStep,
          length};
}

void HostedWorld::Advance(Executor& executor) {
  if (step_call_) return TakeCalledSteps(executor);
  // An idle tick that has come due during the turn is left for the next.
  if (clock_ && simulation_->IdleTicks() == 0 &&
      clock_->DueCount(Clock::now()) > 0) {
    TakeDueTick(executor);
  }
}

void HostedWorld::TakeCensus() {
  Census census;
  if (open_.ok()) {
    const double share =
        ticking() ? expected_step_time().count() * clock_->rate_hz() : 0;
    census = {.awake_bodies = 1.0 * world().awake_body_count(),
              .contacts = 1.0 * world().profile().contacts,
              .load = share > 1 ? 0 : share / services_.threads,
              .overrunning = header_.overrunning() ? 1.0 : 0,
              .stopped = header_.stop_reason().empty() ? 0 : 1.0};
  }
  services_.metrics.Replace(std::exchange(census_, census), census);
}

int HostedWorld::item_count() const {
  return world().body_count() + world().collider_count() +
         world().joint_count();
}

bool HostedWorld::large() const {
  return item_count() > kLargeItemCount ||
         simulation_->model().shape_cache().largest_source_bytes() >
             kLargeShapeBytes;
}

void HostedWorld::Describe(v1::World* message) {
  message->set_name(header_.world());
  message->set_epoch(header_.epoch());
  message->set_sequence(header_.sequence());
  message->set_tick(world().tick());
  message->set_paused(!clock_);
  server::Describe(world(), message->mutable_settings());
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
  message->set_durable(durable_);
  message->set_overrunning(header_.overrunning());
  message->set_stop_reason(header_.stop_reason());
  message->set_event_count(event_count_);
}

void HostedWorld::SetPaused(bool paused) {
  if (keeper_) keeper_->NoteTick();
  if (paused == !clock_) return;
  clock_.reset();
  if (!paused) clock_.emplace(world().settings().tick_rate_hz, Clock::now());
  header_.set_paused(paused);
  if (!paused) header_.clear_stop_reason();
  edit_events_ = Publish(Clock::now())->events;
}

absl::Status HostedWorld::Apply(const v1::ApplyCommandsRequest& request,
                                v1::ApplyCommandsResponse& response) {
  const absl::Status of_epoch = CheckEpoch(request.epoch(), epoch_);
  absl::Status status =
      receipts_.ApplyOnce(request, response, Clock::now(), [&] {
        PHYSD_RETURN_IF_ERROR(of_epoch);
        if (!request.request_id().empty() &&
            receipts_.bytes() > kNegligibleReceiptBytes) {
          PHYSD_RETURN_IF_ERROR(
              services_.limits.Reserve("request_id", 1, receipts_.bytes())
                  .status());
        }
        return simulation_->Apply(
            request, response, [this](const LogEntry& entry) { Log(entry); });
      });
  if (!status.ok()) return of_epoch.ok() ? status : of_epoch;

  FollowTickRate();
  return status;
}

void HostedWorld::PublishIfPaused() {
  if (!clock_) PublishEdits();
}

bool HostedWorld::FlushWithNextFrame(const std::shared_ptr<Outbox>& outbox) {
  if (!ticking() || durable_) return false;
  if (feeds_to_flush_.empty() || feeds_to_flush_.back() != outbox)
    feeds_to_flush_.push_back(outbox);
  return true;
}

void HostedWorld::FlushFeeds(Time deadline) {
  for (const std::shared_ptr<Outbox>& outbox : feeds_to_flush_)
    outbox->Push({}, deadline);
  feeds_to_flush_.clear();
}

void HostedWorld::Subscribe(SubscriptionRequest subscription) {
  Outbox& outbox = subscription.seat->outbox();
  if (absl::IsNotFound(open_)) {
    // It was deleted just now, so its first frame is its last.
    v1::Frame frame = header_;
    if (!subscription.cursor) frame.set_whole(v1::WHOLE_REASON_FIRST);
    return outbox.Push(PackFrame(frame.SerializeAsString()), Clock::now());
  }
  if (!open_.ok()) return outbox.End(open_);
  PublishEdits();
  publisher_.Add(std::move(subscription));
  publisher_.CatchUp();
}

void HostedWorld::CatchUpSubscribers() {
  PublishEdits();
  publisher_.CatchUp();
  recorder_.Continue(false);
}

void HostedWorld::Record(std::shared_ptr<Subscription> seat) {
  PublishEdits();
  recorder_.Add(std::move(seat));
}

absl::StatusOr<const server::Simulation*> HostedWorld::StateAt(
    const std::string& save) {
  if (!save.empty()) return saves_.Find(save);
  PublishEdits();
  return simulation_.get();
}

absl::Status HostedWorld::Restore(
    const server::Simulation& source,
    absl::FunctionRef<void(server::Simulation&)> replace) {
  absl::StatusOr<std::string> snapshot = SnapshotToStore(source);
  if (!snapshot.ok()) return snapshot.status();
  StartEpoch(replace);
  if (keeper_) keeper_->Checkpoint(*std::move(snapshot), receipts_);
  return absl::OkStatus();
}

void HostedWorld::StartEpoch(
    absl::FunctionRef<void(server::Simulation&)> replace) {
  PublishEdits();
  recorder_.Close(absl::AbortedError(
      "world: was restored, which a recording cannot follow"));
  const v1::Profile profile = simulation_->profile();
  const std::vector<ColliderPair> touching =
      clock_ ? std::vector<ColliderPair>() : world().TouchingPairs();
  replace(*simulation_);
  simulation_->set_profile(profile);
  const bool had_events = !edit_events_.empty();
  if (!clock_) server::AddTouchChanges(touching, world(), edit_events_);
  // Or going back and forth between saves would pile them up.
  if (had_events) server::CancelTouchChanges(edit_events_);
  receipts_ = {};
  FollowTickRate();
  header_.set_epoch(epoch_ = NewEpoch());
  header_.set_sequence(publisher_.NextSequence());
  UpdateHeader();
  forecast_ = {};
  publisher_.Restart();
  FlushFeeds(Clock::now());
}

absl::Status HostedWorld::Close(const absl::Status& reason) {
  if (step_call_) FinishSteps(reason);
  PublishEdits();
  FlushFeeds(Clock::now());
  const bool deleted = absl::IsNotFound(reason);
  absl::Status stored = deleted ? absl::OkStatus() : StoreLastState();
  clock_.reset();
  open_ = reason;
  header_.set_sequence(publisher_.NextSequence());
  header_.set_deleted(true);
  recorder_.Close(deleted ? absl::OkStatus() : reason);
  publisher_.Close(deleted ? absl::OkStatus() : reason);
  FreeContents();
  return stored;
}

// Its memory is then free by the time that its deletion is answered.
void HostedWorld::FreeContents() {
  *simulation_ =
      server::Simulation(server::Model(*World::Create(), services_.context()));
  start_ = {};
  saves_ = {};
  receipts_ = {};
  services_.memory.NoteFreed();
}

absl::Status HostedWorld::Step(Executor& executor) {
  forecast_.Begin(world());
  if (clock_) world().Prefetch();
  const StepMemory::Outcome step = step_memory_.Step(
      *simulation_, executor, [this](const LogEntry& entry) { Log(entry); });
  forecast_.Finish();
  if (step.seconds) {
    services_.metrics.step_seconds.Observe(*step.seconds);
  }
  if (!step.status.ok()) Stop(step.status, step.replayable);
  return step.status;
}

void HostedWorld::Stop(const absl::Status& reason, bool replayable) {
  services_.log(
      absl::StrCat("world ", header_.world(), ": stopped: ", reason.message()));
  clock_.reset();
  header_.set_paused(true);
  header_.set_stop_reason(std::string(reason.message()));
  edit_events_ = Publish(Clock::now())->events;
  recorder_.Close(reason);
  if (keeper_ == nullptr) return;
  if (!replayable) Checkpoint();
  keeper_->Submit();
}

void HostedWorld::TakeDueTick(Executor& executor) {
  if (keeper_ && keeper_->AllowTicks(1, clock_->rate_hz()) == 0) {
    held_until_ = Clock::now() + kDiskPollPeriod;
    return;
  }
  if (const uint64_t dropped = clock_->DropLateTicks(Clock::now())) {
    header_.set_dropped_ticks(header_.dropped_ticks() + dropped);
    services_.metrics.late_ticks.Increment(static_cast<double>(dropped));
    services_.metrics.dropped_seconds.Observe(static_cast<double>(dropped) /
                                              clock_->rate_hz());
  }
  const Time due = clock_->DueTime();
  clock_->Advance(1);
  const Time deadline = clock_->DueTime();
  if (!Step(executor).ok()) return;
  FollowTickRate();
  Publish(deadline);
  CountTick(due, deadline);
}

void HostedWorld::CountTick(Time due, Time deadline) {
  Metrics& metrics = services_.metrics;
  const Time now = Clock::now();
  metrics.lateness_seconds.Observe(Seconds(now - due).count());
  (now <= deadline ? metrics.timely_ticks : metrics.late_ticks).Increment();
}

void HostedWorld::FollowTickRate() {
  const double rate_hz = world().settings().tick_rate_hz;
  if (clock_ && clock_->rate_hz() != rate_hz)
    clock_.emplace(rate_hz, Clock::now());
}

void HostedWorld::UpdateHeader() {
  header_.set_tick(world().tick());
  header_.set_overrunning(clock_ && !world().idle() &&
                          forecast_.measured().count() * clock_->rate_hz() > 1);
  header_.set_server_time(
      ServerTime(clock_ ? clock_->LastDueTime() : Clock::now()));
}

SharedChanges HostedWorld::Publish(Time deadline) {
  const auto changes = std::make_shared<server::Changes>(model().TakeChanges());
  changes->NoteSleepers(world());
  header_.set_sequence(publisher_.NextSequence());
  UpdateHeader();
  LogWarnings(*changes);
  event_count_ += changes->events.size();
  const bool more_to_come = changes->stepped && simulation_->IdleTicks() == 0;
  publisher_.Publish(changes, more_to_come, deadline);
  recorder_.Continue(more_to_come);
  FlushFeeds(deadline);
  if (keeper_) keeper_->Follow(*simulation_, receipts_);
  return changes;
}

void HostedWorld::PublishEdits() {
  if (!model().changed()) return;
  const SharedChanges changes = Publish(Clock::now());
  if (clock_) return;
  edit_events_.insert(edit_events_.end(), changes->events.begin(),
                      changes->events.end());
}

void HostedWorld::LogWarnings(const server::Changes& changes) {
  if (warnings_logged_ >= kMostLoggedWarnings) return;
  for (const std::string& warning : server::WarningsIn(changes.events)) {
    const bool last = ++warnings_logged_ == kMostLoggedWarnings;
    services_.log(
        absl::StrCat("world ", header_.world(), ": ", warning,
                     last ? " (further warnings are only in its events)" : ""));
    if (last) return;
  }
}

}  // namespace physd::server
