#ifndef PHYSD_SERVER_HOSTING_STEP_REQUESTS_H_
#define PHYSD_SERVER_HOSTING_STEP_REQUESTS_H_

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "physd/executor.h"
#include "physd/v1/world_service.pb.h"
#include "server/hosting/next_step.h"
#include "server/hosting/observed_world.h"
#include "server/scheduling/call.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/memory_budget.h"
#include "server/sim/changes.h"
#include "server/streaming/publisher.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// FAILED_PRECONDITION, for the name of a world that is running.
absl::Status NotPaused(const char* field);

// Steps a paused world for StepWorld calls, one call at a time, and gathers
// what each is to return.
class StepRequests final : public WorldObserver {
 public:
  StepRequests(ObservedWorld& world, MemoryBudget& memory)
      : world_(world), memory_(memory) {}

  bool active() const { return call_ != nullptr; }
  // Unless it fails, it takes over the call.
  absl::Status Start(const v1::StepWorldRequest& request,
                     v1::StepWorldResponse& response, const Call& call);

  // Takes the steps at once, and gathers nothing. The world must be paused.
  absl::Status TakeNow(int ticks, Executor& executor,
                       absl::FunctionRef<bool()> cancelled);

  // The rest is for while it is active.
  NextStep next_step() const;
  // Takes some of the steps. Returns the call's status if that ends it.
  std::optional<absl::Status> Advance(Executor& executor);
  v1::StepWorldResponse& response() { return call_->response; }
  // Adds the frame or the report, unless the response would then be too large.
  void WriteResult(const Publisher& publisher);
  // Returns what finishes the call.
  Done End() { return std::exchange(call_, nullptr)->call.finish; }

  void OnChanges(const Publication& publication) override;
  void OnReplacing() override;
  void OnReplaced() override;

 private:
  struct StepCall {
    const v1::StepWorldRequest& request;
    v1::StepWorldResponse& response;
    Call call;
    int ticks_left = 0;
    Changes changes;
    bool too_large = false;
  };

  // Takes one step, or counts idle ticks. Returns how many passed.
  absl::StatusOr<int> StepOrSkip(int most, Executor& executor, Time deadline);
  void Gather(const Changes& changes);

  ObservedWorld& world_;
  MemoryBudget& memory_;
  std::unique_ptr<StepCall> call_;
  // Caused by edits while paused. The next call's result includes them, so that
  // a client with no stream also sees every start ended.
  std::vector<TimedEvent> edit_events_;
  // While the world is being replaced.
  std::vector<ColliderPair> touching_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_STEP_REQUESTS_H_
