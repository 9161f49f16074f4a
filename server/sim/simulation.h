#ifndef PHYSD_SERVER_SIM_SIMULATION_H_
#define PHYSD_SERVER_SIM_SIMULATION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "physd/v1/world_service.pb.h"
#include "server/sim/batch_queue.h"
#include "server/sim/command_log.h"
#include "server/sim/commands/batch.h"
#include "server/sim/model.h"

namespace physd::server {

// The steps that one call may ask for. The error is of the field `ticks`.
absl::Status CheckCalledTicks(int ticks);

// A model with its script and its profile: all that `simulate`, the daemon
// and the embedded engine have in common. It knows no clock and no thread.
class Simulation {
 public:
  explicit Simulation(Model model, BatchQueue queue = {},
                      uint64_t last_batch_id = 0)
      : model_(std::move(model)),
        queue_(std::move(queue)),
        last_batch_id_(last_batch_id) {}

  Model& model() { return model_; }
  const Model& model() const { return model_; }
  const World& world() const { return model_.world(); }
  const v1::Profile& profile() const { return profile_; }
  void set_profile(const v1::Profile& profile) { profile_ = profile; }
  // Sixteen hex digits.
  std::string StateHash() const;

  // As ShapeBuilds::For, but a batch for a later tick may also refer to the
  // shapes of batches that are queued before it.
  ShapeBuilds ShapesFor(const v1::ApplyCommandsRequest& request) const;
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
  std::optional<v1::ScriptEntry> TakeDueBatch() {
    return queue_.Take(world().tick() + 1);
  }

  const BatchQueue& queue() const { return queue_; }
  size_t ScriptBytes() const { return queue_.bytes(); }
  uint64_t last_batch_id() const { return last_batch_id_; }

  // How many of the coming steps would change nothing but the tick.
  uint64_t IdleTicks() const;
  // How many can pass before a queued batch is due, or kForEver.
  uint64_t TicksWithNoBatch() const;
  static constexpr uint64_t kForEver = UINT64_MAX;

 private:
  absl::Status ApplyNow(const v1::ApplyCommandsRequest& request,
                        v1::ApplyCommandsResponse& response);
  absl::Status Enqueue(const v1::ApplyCommandsRequest& request,
                       v1::ApplyCommandsResponse& response);
  absl::StatusOr<IdSet<uint64_t>> BatchesToCancel(
      const v1::ApplyCommandsRequest& request) const;
  void Cancel(const IdSet<uint64_t>& ids);
  absl::Status CheckRoomInQueue(size_t bytes) const;
  // Returns whether it was accepted.
  bool ApplyQueued(const v1::ScriptEntry& entry);

  Model model_;
  BatchQueue queue_;
  uint64_t last_batch_id_;
  v1::Profile profile_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_SIMULATION_H_
