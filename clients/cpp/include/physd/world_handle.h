// One world, with the blocking calls that act on it.
#ifndef PHYSD_WORLD_HANDLE_H_
#define PHYSD_WORLD_HANDLE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "physd/client.h"

namespace physd {

// These are as in CreateWorldRequest.
struct NewWorldOptions {
  bool paused = false;
  std::string owner;
  double lease_seconds = 0;
  bool pause_on_lapse = false;
  bool durable = false;
  bool recover_paused = false;
  Labels labels;
};

// Thread-safe. A handle that created, forked or claimed a world keeps the fence
// that it was given, and sends it with each write. Its copies share that fence.
//
// A request that is passed to it need not name the world, the epoch or the
// fence.
class WorldHandle {
 public:
  // Makes no call, and has no fence. In a fleet, the name includes the shard.
  WorldHandle(const Client& client, const std::string& name);

  static absl::StatusOr<WorldHandle> Create(
      const Client& client, const std::string& name, const v1::Scene& scene,
      const NewWorldOptions& options = {});
  static absl::StatusOr<WorldHandle> Create(
      const Client& client, const v1::CreateWorldRequest& request);

  const std::string& name() const;
  // 0 unless this handle made the world's owner.
  uint64_t fence() const;
  // Empty, unless the handle came from Create. A fork has only `world`.
  const v1::CreateWorldResponse& creation() const;

  // A copy whose calls, and whose inputs to a session, end as `options` say. A
  // handle does not take these from its client, nor pass them on to a fork.
  WorldHandle With(const CallOptions& options) const;
  const CallOptions& call_options() const { return options_; }
  // A copy whose writes are ABORTED if the world has another epoch.
  WorldHandle InEpoch(uint64_t epoch) const;

  absl::StatusOr<v1::ApplyCommandsResponse> Apply(
      v1::ApplyCommandsRequest batch) const;
  absl::StatusOr<v1::ApplyCommandsResponse> Apply(v1::Command command) const;
  // Each result has its own status, which StatusOf reads.
  absl::StatusOr<v1::QueryWorldResponse> Query(
      v1::QueryWorldRequest queries) const;
  absl::StatusOr<v1::StepWorldResponse> Step(int ticks = 1) const;
  absl::StatusOr<v1::StepWorldResponse> Step(v1::StepWorldRequest step) const;
  absl::StatusOr<v1::World> Pause() const;
  absl::StatusOr<v1::World> Resume() const;

  absl::StatusOr<v1::World> Status(v1::GetWorldRequest extras = {}) const;
  absl::StatusOr<v1::Body> Body(uint64_t id) const;
  absl::StatusOr<std::vector<v1::Body>> Bodies() const;
  absl::StatusOr<v1::Joint> Joint(uint64_t id) const;
  absl::StatusOr<std::vector<v1::Joint>> Joints() const;
  // Frames for a Mirror. The stream reconnects by itself.
  FrameStream Watch(v1::WatchWorldsRequest options = {}) const;

  // Returns the tick.
  absl::StatusOr<uint64_t> Save(const std::string& save) const;
  absl::Status DeleteSave(const std::string& save) const;
  absl::StatusOr<v1::RestoreWorldResponse> Restore(
      const std::string& save) const;
  absl::StatusOr<v1::RestoreWorldResponse> Restore(
      v1::RestoreWorldRequest source) const;
  // Restores what it was created from.
  absl::StatusOr<v1::RestoreWorldResponse> Reset() const;
  // With no `save`, these three take its present state.
  absl::StatusOr<WorldHandle> Fork(const std::string& name,
                                   const NewWorldOptions& options = {},
                                   const std::string& save = "") const;
  absl::StatusOr<std::string> Snapshot(const std::string& save = "") const;
  absl::StatusOr<v1::Scene> Export(const std::string& save = "") const;

  absl::Status RenewLease() const;
  // Shuts out every other handle. An empty owner leaves the world with none.
  absl::StatusOr<v1::World> Claim(const std::string& owner) const;
  // An empty value takes its label off.
  absl::StatusOr<v1::World> Label(const Labels& labels) const;
  absl::Status Delete() const;

  // Fills in a request's world, and its epoch and fence unless it has them.
  template <typename Request>
  Request Address(Request request = {}) const {
    if constexpr (requires { request.world(); }) {
      request.set_world(name());
    } else {
      request.set_name(name());
    }
    if constexpr (requires { request.epoch(); }) {
      if (request.epoch() == 0) request.set_epoch(epoch_);
    }
    if constexpr (requires { request.fence(); }) {
      if (request.fence() == 0) request.set_fence(fence());
    }
    return request;
  }

 private:
  struct Shared;

  WorldHandle(const Client& client, v1::CreateWorldResponse creation);

  Client client_;
  CallOptions options_;
  uint64_t epoch_ = 0;
  std::shared_ptr<Shared> shared_;
};

// Each array has a row for each world, laid out as in StepWorldsResponse.
struct WorldStates {
  std::vector<double> poses;
  std::vector<double> velocities;
  std::vector<double> joint_states;
  std::vector<uint64_t> ticks;
  // In order of `index`. Their rows are NaN.
  std::vector<v1::WorldFailure> failures;
};

// Acts on many paused worlds and steps them, with one call for each shard.
// `plan` has all but the `worlds`, `fences` and `values`. It fails with the
// status of the first world that failed, though the others have been stepped.
// `partial` then gets the states and failures of all, unless every call failed.
absl::StatusOr<WorldStates> StepWorlds(const Client& client,
                                       std::span<const WorldHandle> worlds,
                                       const v1::StepWorldsRequest& plan,
                                       std::span<const double> values = {},
                                       WorldStates* partial = nullptr);

}  // namespace physd

#endif  // PHYSD_WORLD_HANDLE_H_
