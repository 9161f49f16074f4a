#ifndef PHYSD_SERVER_SIM_SIMULATION_H_
#define PHYSD_SERVER_SIM_SIMULATION_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "physd/v1/world_service.pb.h"
#include "server/sim/command_log.h"
#include "server/sim/commands/batch.h"
#include "server/sim/model.h"

namespace physd::server {

// A model with its script and its profile: all that `simulate` and the daemon
// have in common. It knows no clock and no thread.
class Simulation {
 public:
  // Fills in the ids and the warnings of `loaded`. The whole script is checked
  // now, so that a mistake in it does not wait for its tick.
  static absl::StatusOr<std::unique_ptr<Simulation>> Load(
      const v1::Scene& scene, v1::CreateWorldResponse& loaded,
      const Context& context = {});

  explicit Simulation(Model model) : model_(std::move(model)) {}

  Model& model() { return model_; }
  const Model& model() const { return model_; }
  const World& world() const { return model_.world(); }
  const v1::Profile& profile() const { return profile_; }
  void set_profile(const v1::Profile& profile) { profile_ = profile; }
  // Sixteen hex digits.
  std::string StateHash() const;

  // Applies the batch now, or queues it for its tick.
  absl::Status Apply(const v1::ApplyCommandsRequest& request,
                     v1::ApplyCommandsResponse& response,
                     CommandLog log = kNoLog);

  // Applies the batches that are due, and steps. Returns the step's seconds,
  // or fails as Model::Step does.
  absl::StatusOr<double> Step(
      Executor* executor,
      AdmitPairs admit = [](const NewPairs& /*pairs*/) { return true; },
      CommandLog log = kNoLog);
  void ApplyDueBatches(CommandLog log = kNoLog);
  // Takes the next batch that is due off the queue, without applying it.
  std::optional<v1::ScriptEntry> TakeDueBatch();

  // In order, each as a serialised v1::ScriptEntry.
  void ForEachQueuedBatch(
      absl::FunctionRef<void(std::string_view)> visit) const;
  // What the queue takes.
  size_t ScriptBytes() const;
  uint64_t last_batch_id() const { return last_batch_id_; }

  // How many of the coming steps would change nothing but the tick.
  uint64_t IdleTicks() const;
  // How many can pass before a queued batch is due, or kForEver.
  uint64_t TicksWithNoBatch() const;
  static constexpr uint64_t kForEver = UINT64_MAX;

 private:
  struct QueuedBatch {
    // Zero for a script's entry.
    uint64_t id = 0;
    // A serialised v1::ScriptEntry, which is a fraction of the message's size.
    std::string encoded;
  };

  absl::Status LoadScript(const v1::Scene& scene);
  absl::Status ApplyNow(const v1::ApplyCommandsRequest& request,
                        v1::ApplyCommandsResponse& response);
  absl::Status Enqueue(const v1::ApplyCommandsRequest& request,
                       v1::ApplyCommandsResponse& response);
  // Returns whether it was accepted.
  bool ApplyQueued(const v1::ScriptEntry& entry);

  void AddToProfile(double seconds);

  Model model_;
  // By tick, and in order of arrival within one.
  std::multimap<uint64_t, QueuedBatch> queue_;
  // Of the batches that clients have queued.
  size_t queued_bytes_ = 0;
  uint64_t last_batch_id_ = 0;

  v1::Profile profile_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_SIMULATION_H_
