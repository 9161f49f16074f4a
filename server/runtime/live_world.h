#ifndef PHYSD_SERVER_RUNTIME_LIVE_WORLD_H_
#define PHYSD_SERVER_RUNTIME_LIVE_WORLD_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "physd/v1/world_service.pb.h"
#include "server/runtime/call.h"
#include "server/runtime/publisher.h"
#include "server/runtime/receipts.h"
#include "server/runtime/recorder.h"
#include "server/runtime/saves.h"
#include "server/runtime/tick_clock.h"
#include "server/scene/simulation.h"

namespace physd::runtime {

// A simulation with a name, a clock and subscribers. It is used by one thread
// at a time, which its Mailbox sees to.
class LiveWorld {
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
  LiveWorld(const std::string& name, Seconds lease,
            std::unique_ptr<scene::Simulation> simulation, WarningLog log);

  // Any thread may call these two. A lease of zero never ends.
  uint64_t epoch() const { return epoch_; }
  Seconds lease() const { return lease_; }

  // Counts the ticks that have passed with nothing awake. A turn begins with
  // it.
  void SkipIdleTicks();
  NextStep next_step() const;
  // Takes the tick that is due, or some of the steps that a call asked for.
  void Advance(Executor& executor);

  // While it is, other writes must wait.
  bool stepping_for_call() const { return step_call_.has_value(); }
  // Whether it is running, and its next tick will make a frame.
  bool ticking() const { return clock_ && simulation_->IdleTicks() == 0; }
  // Whether going over all of it would hold up other worlds' ticks.
  bool large() const;
  // Not OK once it is closed, and then nothing below may be called.
  const absl::Status& open() const { return open_; }

  scene::Model& model() { return simulation_->model(); }
  const scene::Simulation& simulation() const { return *simulation_; }
  void Describe(v1::World* world);
  void SetPaused(bool paused);
  absl::Status Apply(const v1::ApplyCommandsRequest& request,
                     v1::ApplyCommandsResponse& response);
  // Must follow Apply. In a running world, edits travel with the next tick's
  // frame.
  void PublishIfPaused();
  // Returns false, and does nothing, unless it is ticking.
  bool FlushWithNextFrame(const std::shared_ptr<Feed>& feed);
  void StartSteps(const v1::StepWorldRequest& request,
                  v1::StepWorldResponse& response, const Call& call);
  // This alone may be called after it has closed.
  void Subscribe(Subscription subscription);
  void Unsubscribe(const Feed& feed) { publisher_.Remove(feed); }
  void CatchUpSubscribers();
  void Record(std::shared_ptr<Seat> seat);

  Saves& saves() { return saves_; }
  // A save or, with no name, the present: ready to be copied or written.
  absl::StatusOr<const scene::Simulation*> StateAt(const std::string& save);
  // Starts a new epoch with what `replace` makes of the simulation.
  void Restore(absl::FunctionRef<void(scene::Simulation&)> replace);

  // Calls then fail with `reason`: NOT_FOUND for a deletion, which subscribers
  // are told of in a frame, or an error that ends their streams.
  void Close(const absl::Status& reason);

 private:
  struct StepCall {
    const v1::StepWorldRequest* request;
    v1::StepWorldResponse* response;
    Call call;
    int ticks_left = 0;
    scene::Changes changes;
    bool too_large = false;
  };

  const World& world() const { return simulation_->world(); }
  Seconds expected_step_time() const;
  void Step(Executor& executor);
  // Takes one step, or counts up to `most` idle ticks. Returns how many passed.
  int StepOrSkip(int most, Executor& executor);
  void TakeDueTick(Executor& executor);
  void TakeCalledSteps(Executor& executor);
  void WriteStepResult(const StepCall& steps);
  void FinishSteps(const absl::Status& status);
  void FollowTickRate();
  // Makes a frame of the model's changes, even if there are none.
  SharedChanges Publish(Time deadline);
  void UpdateHeader();
  void FlushFeeds(Time deadline);
  void PublishEdits();
  void LogWarnings(const scene::Changes& changes);

  std::unique_ptr<scene::Simulation> simulation_;
  WarningLog log_;
  int warnings_logged_ = 0;
  v1::Frame header_;
  std::atomic<uint64_t> epoch_;
  const Seconds lease_;
  Publisher publisher_;
  Recorder recorder_;
  Receipts receipts_;
  Saves saves_;
  // They hold replies that are to travel with the next frame.
  std::vector<std::shared_ptr<Feed>> feeds_to_flush_;
  // Absent while paused.
  std::optional<TickClock> clock_;
  std::optional<StepCall> step_call_;
  // Caused by edits while paused. The next step's result includes them, so that
  // a client with no stream also sees every start ended.
  std::vector<scene::TimedEvent> edit_events_;
  std::array<Seconds, 2> last_step_times_;
  absl::Status open_;
};

}  // namespace physd::runtime

#endif  // PHYSD_SERVER_RUNTIME_LIVE_WORLD_H_
