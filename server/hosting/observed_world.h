#ifndef PHYSD_SERVER_HOSTING_OBSERVED_WORLD_H_
#define PHYSD_SERVER_HOSTING_OBSERVED_WORLD_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "physd/executor.h"
#include "physd/v1/command.pb.h"
#include "physd/world.h"
#include "server/hosting/world_options.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/services.h"
#include "server/scheduling/step_forecast.h"
#include "server/scheduling/step_memory.h"
#include "server/sim/command_log.h"
#include "server/sim/simulation.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// A simulation and its status. Every change to either goes through here, so
// that the observers hear of all of them, in one order.
class ObservedWorld {
 public:
  // It starts paused. The simulation must outlive it.
  ObservedWorld(const WorldOptions& options, Simulation& simulation,
                Services& services);

  // They are told in this order, and must outlive every later call.
  void set_observers(std::vector<WorldObserver*> observers) {
    observers_ = std::move(observers);
  }

  const WorldStatus& status() const { return status_; }
  const Simulation& simulation() const { return simulation_; }
  Simulation& simulation() { return simulation_; }
  // For queries, which change only its cache of shapes.
  Model& model() { return simulation_.model(); }
  const World& world() const { return simulation_.world(); }
  const std::shared_ptr<CostMeter>& meter() const { return meter_; }
  const StepForecast& forecast() const { return forecast_; }
  Seconds expected_tick_time() const { return forecast_.For(world()); }

  // Its changes wait for the next publication.
  absl::Status Apply(const v1::ApplyCommandsRequest& request,
                     v1::ApplyCommandsResponse& response);
  // Publishes the changes that are waiting, if there are any.
  void PublishEdits();

  // Steps, and publishes that. If it fails, the world has stopped.
  absl::Status Tick(Executor& executor, Time deadline);
  // Counts ticks in which nothing would change, and tells no observer.
  absl::Status SkipTicks(uint64_t count);
  // Counts one such tick, and publishes it for those who want every tick.
  absl::Status IdleTick(Time deadline);
  // Publishes even if nothing has changed.
  void Publish(Time deadline);

  void SetPaused(bool paused);
  // Pauses it for a reason that the daemon has. See Publication for
  // `replayable`.
  void Stop(const absl::Status& reason, bool replayable = true);
  // These are part of the next publication.
  void set_stop_reason(std::string reason) {
    status_.stop_reason = std::move(reason);
  }
  void SetPace(Time last_due, bool overrunning);
  void CountDropped(uint64_t ticks) { status_.dropped_ticks += ticks; }

  void set_ownership(Ownership ownership) {
    status_.ownership = std::move(ownership);
  }

  // Starts a new epoch with what `replace` assigns to the simulation.
  void Replace(absl::FunctionRef<void(Simulation&)> replace);
  // `reason` is as WorldObOnClose has it.
  void Close(const absl::Status& reason);

 private:
  void Log(const LogEntry& entry) const;
  StepMemory::Outcome Step(Executor& executor);
  void Publish(Publication publication);
  void FollowSimulation();
  // The time spent on its sockets since the last call.
  Seconds TakeNetworkTime();

  Simulation& simulation_;
  Services& services_;
  WorldStatus status_;
  std::vector<WorldObserver*> observers_;
  const std::shared_ptr<CostMeter> meter_ = std::make_shared<CostMeter>();
  Seconds network_time_{};
  StepForecast forecast_;
  StepMemory step_memory_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_OBSERVED_WORLD_H_
