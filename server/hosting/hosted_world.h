#ifndef PHYSD_SERVER_HOSTING_HOSTED_WORLD_H_
#define PHYSD_SERVER_HOSTING_HOSTED_WORLD_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "physd/v1/world_service.pb.h"
#include "server/durability/journal.h"
#include "server/durability/recovery.h"
#include "server/durability/request_cache.h"
#include "server/durability/saves.h"
#include "server/scheduling/call.h"
#include "server/scheduling/step_forecast.h"
#include "server/scheduling/step_memory.h"
#include "server/scheduling/tick_clock.h"
#include "server/sim/simulation.h"
#include "server/streaming/publisher.h"
#include "server/streaming/recorder.h"

namespace physd::server {

// A simulation with a name, a clock and subscribers. It is used by one thread
// at a time, which its Mailbox sees to.
class HostedWorld {
 public:
  // When it next has a step to take.
  struct NextStep {
    Time release = kNever;
    Time deadline = kNever;
    // Whether it belongs in the background lane.
    bool slow = false;
    Seconds length = Seconds::max();
  };

  // It starts paused.
  HostedWorld(const std::string& name, Seconds lease, Contents contents,
              Services& services);
  ~HostedWorld() { services_.metrics.Replace(census_, {}); }

  // Any thread may call these three. A lease of zero never ends.
  uint64_t epoch() const { return epoch_; }
  Seconds lease() const { return lease_; }
  bool durable() const { return durable_; }

  // Counts the ticks that have passed with nothing awake. A turn begins with
  // it.
  void SkipIdleTicks();
  NextStep next_step() const;
  // Takes the tick that is due, or some of the steps that a call asked for.
  void Advance(Executor& executor);

  // Brings its share of the metrics up to date. A turn ends with it.
  void TakeCensus();
  // While it is, other writes must wait.
  bool stepping_for_call() const { return step_call_.has_value(); }
  // Whether it is running, and its next tick will make a frame.
  bool ticking() const { return clock_ && simulation_->IdleTicks() == 0; }
  // Whether going over all of it would hold up other worlds' ticks.
  bool large() const;
  // How many steps a call could take in about the time of passing them to
  // another thread.
  int brief_steps() const;
  // Not OK while it is closed, and then nothing below may be called.
  const absl::Status& open() const { return open_; }
  // Whether it is closed for good.
  bool closed() const { return header_.deleted(); }

  Services& services() { return services_; }
  server::Model& model() { return simulation_->model(); }
  const server::Simulation& simulation() const { return *simulation_; }
  void Describe(v1::World* world);
  void SetPaused(bool paused);
  // It checks the epoch itself, since a retry may name an earlier one.
  absl::Status Apply(const v1::ApplyCommandsRequest& request,
                     v1::ApplyCommandsResponse& response);
  // Must follow Apply. In a running world, edits travel with the next tick's
  // frame.
  void PublishIfPaused();
  // Returns false, and does nothing, unless it is ticking and not durable.
  bool FlushWithNextFrame(const std::shared_ptr<Outbox>& outbox);
  void StartSteps(const v1::StepWorldRequest& request,
                  v1::StepWorldResponse& response, const Call& call);
  // This alone may be called after it has closed.
  void Subscribe(SubscriptionRequest subscription);
  void Unsubscribe(const Outbox& outbox) { publisher_.Remove(outbox); }
  void CatchUpSubscribers();
  void Record(std::shared_ptr<Subscription> seat);

  const Saves& saves() const { return saves_; }
  absl::Status Save(const std::string& save);
  absl::Status DeleteSave(const std::string& save);
  const InitialState& start() const { return start_; }
  void set_start(InitialState start);
  // A save or, with no name, the present: ready to be copied or written.
  absl::StatusOr<const server::Simulation*> StateAt(const std::string& save);
  // Starts a new epoch with `source`, which `replace` copies or moves to the
  // simulation that it is given.
  absl::Status Restore(const server::Simulation& source,
                       absl::FunctionRef<void(server::Simulation&)> replace);

  // One of these comes before its first turn: the first for a new world that is
  // durable, and the second for any that comes from the store.
  absl::Status BeginKeeping(bool recover_paused);
  void ResumeFrom(Recovered recovered);
  Journal& keeper() { return *keeper_; }
  // Every write ends with this. It calls `done`, in order, once what has been
  // done so far is safe. The world may have gone by then.
  void Acknowledge(const absl::Status& status, Done done);
  // Calls `then` once every write so far has been answered.
  void WhenAnswered(std::function<void()> then);
  // After a write has failed, it stops and goes back to what is stored. While
  // that cannot be read, it returns false and is not open.
  bool RollBack(const void* chain, const absl::Status& failure);

  // Calls then fail with `reason`: NOT_FOUND for a deletion, which subscribers
  // are told of in a frame, or an error that ends their streams. With an error
  // it is stored if there is a store, and the result says if it could not be.
  absl::Status Close(const absl::Status& reason);

 private:
  struct StepCall {
    const v1::StepWorldRequest* request;
    v1::StepWorldResponse* response;
    Call call;
    int ticks_left = 0;
    server::Changes changes;
    bool too_large = false;
  };

  const World& world() const { return simulation_->world(); }
  int item_count() const;
  Seconds expected_step_time() const { return forecast_.For(world()); }
  // If it fails, the world has stopped.
  absl::Status Step(Executor& executor);
  // Unless it is `replayable`, it is checkpointed as it is.
  void Stop(const absl::Status& reason, bool replayable);
  // If it fails, it logs that, and the journal goes on.
  void Checkpoint();
  // When an idle world must next look at its clock.
  Time NextIdleTurn(uint64_t idle_ticks) const;
  void StartEpoch(absl::FunctionRef<void(server::Simulation&)> replace);
  absl::StatusOr<std::string> SnapshotToStore(
      const server::Simulation& simulation);
  absl::Status StoreWhole(const storage::Status& status);
  void FollowRecovery(Recovered& recovered);
  absl::Status StoreLastState();
  void FreeContents();
  void TakeDueTick(Executor& executor);
  void CountTick(Time due, Time deadline);

  // Takes one step, or counts up to `most` idle ticks. Returns how many passed.
  absl::StatusOr<int> StepOrSkip(int most, Executor& executor);
  NextStep NextCalledStep() const;
  void TakeCalledSteps(Executor& executor);
  void WriteStepResult(const StepCall& steps);
  void FinishSteps(const absl::Status& status);
  void Log(const LogEntry& entry) {
    recorder_.Log(entry);
    if (keeper_) keeper_->Log(entry);
  }
  void FollowTickRate();
  // Makes a frame of the model's changes, even if there are none.
  SharedChanges Publish(Time deadline);
  void UpdateHeader();
  void FlushFeeds(Time deadline);
  void PublishEdits();
  void LogWarnings(const server::Changes& changes);

  std::unique_ptr<server::Simulation> simulation_;
  InitialState start_;
  Services& services_;
  int warnings_logged_ = 0;
  v1::Frame header_;
  std::atomic<uint64_t> epoch_;
  const Seconds lease_;
  Publisher publisher_;
  Recorder recorder_;
  RequestCache receipts_;
  Saves saves_;
  // They hold replies that are to travel with the next frame.
  std::vector<std::shared_ptr<Outbox>> feeds_to_flush_;
  // Absent while paused.
  std::optional<TickClock> clock_;
  std::optional<StepCall> step_call_;
  // Caused by edits while paused. The next step's result includes them, so that
  // a client with no stream also sees every start ended.
  std::vector<server::TimedEvent> edit_events_;
  StepForecast forecast_;
  StepMemory step_memory_;
  Census census_;
  uint64_t event_count_ = 0;

  bool durable_ = false;
  std::unique_ptr<Journal> keeper_;
  // It does not step before this, to let the disk catch up.
  Time held_until_ = Time::min();
  absl::Status open_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_HOSTED_WORLD_H_
