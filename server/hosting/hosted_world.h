#ifndef PHYSD_SERVER_HOSTING_HOSTED_WORLD_H_
#define PHYSD_SERVER_HOSTING_HOSTED_WORLD_H_

#include <memory>

#include "absl/status/status.h"
#include "physd/executor.h"
#include "physd/v1/command.pb.h"
#include "physd/v1/world.pb.h"
#include "server/durability/contents.h"
#include "server/durability/journal.h"
#include "server/durability/recovery.h"
#include "server/durability/store_writer.h"
#include "server/hosting/job_queue.h"
#include "server/hosting/load_tracker.h"
#include "server/hosting/next_step.h"
#include "server/hosting/observed_world.h"
#include "server/hosting/pacer.h"
#include "server/hosting/saved_states.h"
#include "server/hosting/step_requests.h"
#include "server/hosting/warning_logger.h"
#include "server/hosting/world_options.h"
#include "server/hosting/world_streams.h"
#include "server/hosting/world_summary.h"
#include "server/scheduling/call.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/services.h"
#include "server/sim/model.h"
#include "server/sim/simulation.h"

namespace physd::server {

// One world in the daemon. It joins the parts that run, stream and store it,
// and has only what takes several of them. One thread at a time uses it, which
// its Mailbox sees to.
class HostedWorld {
 public:
  // What its mailbox needs to know between turns.
  struct Schedule {
    NextStep next_step;
    // When it needs a turn though it has no step or job.
    Time next_update = kNever;
    JobConditions jobs;
    // See BriefStepCount.
    int brief_steps = 0;
  };

  // It is paused until one of the next two is called, before its first turn.
  HostedWorld(WorldOptions options, Contents contents, Services& services);
  absl::Status BeginNew();
  // Its contents were those of `recovered`.
  void BeginRecovered(Recovered& recovered);

  // Any thread may call these three.
  const WorldOptions& options() const { return options_; }
  const WorldSummary& summary() const { return summary_; }
  const std::shared_ptr<CostMeter>& meter() const { return world_.meter(); }

  // A turn is BeginTurn, any jobs, perhaps Advance, and EndTurn.
  void BeginTurn();
  NextStep next_step() const;
  // Takes the tick that is due, or some of the steps that a call asked for.
  void Advance(Executor& executor);
  Schedule EndTurn();

  // Not OK once it has closed, or while it cannot be read back from the disk.
  // Jobs may then only describe it or close it.
  const absl::Status& open() const { return open_; }
  void Describe(v1::World* message);

  Model& model() { return contents_.simulation->model(); }
  const Simulation& simulation() const { return *contents_.simulation; }
  WorldStreams& streams() { return streams_; }
  StepRequests& steps() { return steps_; }
  SavedStates& saved_states() { return saved_states_; }
  Journal& journal() { return journal_; }

  // It checks the epoch and the fence itself, since a retry may name earlier
  // ones.
  absl::Status Apply(const v1::ApplyCommandsRequest& request,
                     v1::ApplyCommandsResponse& response);
  void SetPaused(bool paused);
  // Its lease has run out.
  void PauseOnLapse();
  const Ownership& ownership() const { return world_.status().ownership; }
  void SetOwnership(Ownership ownership);
  // Steps a paused world within this job. Only subscribers get the events.
  absl::Status StepNow(int ticks, Lane lane,
                       absl::FunctionRef<bool()> cancelled);
  Seconds expected_tick_time() const { return world_.expected_tick_time(); }
  bool paused() const { return world_.status().paused; }
  // Whether a batch's reply could travel with a frame that is about to come.
  bool replies_with_frames() const {
    return pacer_.ticking() && !options_.durable;
  }
  // Every write ends with this. It calls `done`, in order, once what has been
  // done so far is safe. The world may have gone by then.
  void Acknowledge(const absl::Status& status, Done done);

  // After a write has failed, it stops and goes back to what is stored. While
  // that cannot be read, it returns false and is not open.
  bool RollBack(const StoreWriter::Chain& failed, const absl::Status& failure);
  // Calls then fail with `reason`: NOT_FOUND for a deletion, which subscribers
  // are told of in a frame, or an error that ends their streams. With an error
  // it is stored if there is a store, and the result says if it could not be.
  absl::Status Close(const absl::Status& reason);

 private:
  storage::Status StatusToStore() const;
  int BriefSteps(Seconds walk_time) const;
  void FinishSteps(const absl::Status& status);

  const WorldOptions options_;
  Services& services_;
  Contents contents_;
  absl::Status open_;

  ObservedWorld world_{options_, *contents_.simulation, services_};
  Journal journal_{services_, world_.status(), contents_, world_.meter()};
  WorldStreams streams_{world_, services_};
  Pacer pacer_{world_, journal_, streams_.publisher(), services_};
  StepRequests steps_{world_, services_.memory};
  SavedStates saved_states_{world_, contents_, journal_, services_};
  WarningLogger warnings_{world_.status(), services_};
  LoadTracker load_{world_, services_};
  WorldSummary summary_{
      options_, {world_, pacer_, streams_.publisher(), load_, contents_.saves}};
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_HOSTED_WORLD_H_
