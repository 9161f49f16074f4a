#ifndef PHYSD_SERVER_RUNTIME_LIVE_WORLD_H_
#define PHYSD_SERVER_RUNTIME_LIVE_WORLD_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "physd/v1/world_service.pb.h"
#include "server/runtime/call.h"
#include "server/runtime/publisher.h"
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
  };

  // It starts paused.
  LiveWorld(const std::string& name, uint64_t epoch,
            std::unique_ptr<scene::Simulation> simulation, WarningLog log);

  // Counts the ticks that have passed with nothing awake. A turn begins with
  // it.
  void SkipIdleTicks();
  NextStep next_step() const;
  // Takes the tick that is due, or some of the steps that a call asked for.
  void Advance(Executor& executor);

  // While it is, other writes must wait.
  bool stepping_for_call() const { return step_call_.has_value(); }
  // Whether going over all of it would hold up other worlds' ticks.
  bool large() const;
  // Not OK once it is closed, and then nothing below may be called.
  const absl::Status& open() const { return open_; }

  scene::Model& model() { return simulation_->model(); }
  void Describe(v1::World* world);
  void SetPaused(bool paused);
  absl::Status Apply(const v1::ApplyCommandsRequest& request,
                     v1::ApplyCommandsResponse& response);
  void StartSteps(const v1::StepWorldRequest& request,
                  v1::StepWorldResponse& response, const Call& call);
  void Subscribe(Subscription subscription);
  void CatchUpSubscribers();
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
  scene::Changes Publish(Time deadline);
  void PublishEdits();
  void LogWarnings(const scene::Changes& changes);

  std::unique_ptr<scene::Simulation> simulation_;
  WarningLog log_;
  int warnings_logged_ = 0;
  v1::Frame header_;
  Publisher publisher_;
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
