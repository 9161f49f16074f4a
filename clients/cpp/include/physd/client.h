// A blocking client for a physd daemon. world_service.proto documents each
// call and its errors. WorldHandle and Session are built on it.
//
// In a fleet, a world's name starts with its shard, as in "2/match", and each
// call goes to the shard of the world that it names.
#ifndef PHYSD_CLIENT_H_
#define PHYSD_CLIENT_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "physd/streams.h"
#include "physd/v1/world_service.pb.h"

namespace physd {

// Each is the text of a PEM file.
struct TlsOptions {
  // What signed the daemon's certificate. Default the system's authorities.
  std::string authority;
  // The client's own, for a daemon that asks for one.
  std::string certificate;
  std::string key;
};

struct ClientOptions {
  // HOST:PORT, unix:PATH, or any other gRPC target.
  std::string server = "127.0.0.1:50051";
  // For each input of a session, and each call but those that return a stream.
  // Absent is no limit.
  std::optional<std::chrono::milliseconds> timeout;
  // For a daemon that asks for one. Without TLS it travels in the clear.
  std::string token;
  // Present to connect with TLS, which a Unix socket does not have.
  std::optional<TlsOptions> tls;
};

// What ends a call early.
struct CallOptions {
  // Then it fails with DEADLINE_EXCEEDED. It replaces ClientOptions::timeout.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  // A request to stop fails it with CANCELLED.
  std::stop_token stop;
};

inline CallOptions Within(std::chrono::milliseconds time) {
  return {.deadline = std::chrono::steady_clock::now() + time};
}

using Labels = std::map<std::string, std::string>;

struct ExchangeOptions {
  // Has large shapes sent only once, and puts them in place of their keys. If
  // false, watches and frames are left as they are on the wire.
  bool manage_shapes = true;
};

struct WatchOptions {
  // Next waits out a lost connection or a restart of the daemon, for as long as
  // it takes, and goes on after the last frame. Other failures end the stream.
  // A world that went meanwhile gives a last frame, marked `deleted`.
  bool reconnect = false;
};

struct SceneFileOptions {
  // Loads the meshes of a glTF that has no physics data as static bodies.
  bool meshes_as_static = false;
  // Fills in ImportedScene::nodes.
  bool include_nodes = false;
};

struct ImportedScene {
  v1::Scene scene;
  // What was approximated or skipped.
  std::vector<std::string> warnings;
  // See ImportSceneResponse.nodes.
  std::vector<v1::SceneNode> nodes;
};

struct Shard {
  // Absent for a daemon that is in no fleet.
  std::optional<uint32_t> number;
  // Its status, or why it cannot be reached.
  absl::StatusOr<v1::Daemon> daemon;
};

struct WorldListing {
  // In order of shard, and then of name.
  std::vector<v1::World> worlds;
  // Those whose worlds are missing.
  std::vector<uint32_t> unreachable_shards;
};

// Thread-safe. Copies share one connection, which is made on first use.
class Client {
 public:
  explicit Client(const ClientOptions& options = {});

  // A copy whose calls end as `options` say, but for those that return a
  // stream.
  Client With(const CallOptions& options) const;

  // CreateWorld for a world that runs at once.
  absl::StatusOr<v1::World> Create(const std::string& name,
                                   const v1::Scene& scene) const;
  // WatchWorlds for the whole of one world. It reconnects by itself.
  FrameStream Watch(const std::string& world) const;

  // In a fleet, a name with no shard goes to the least loaded one, unless a
  // shard that answers has it already. Use the name in the response from then
  // on.
  absl::StatusOr<v1::CreateWorldResponse> CreateWorld(
      const v1::CreateWorldRequest& request) const;
  absl::StatusOr<v1::GetWorldResponse> GetWorld(
      const v1::GetWorldRequest& request) const;
  // Every world that has these labels, of every shard that answers. An empty
  // value fits any.
  absl::StatusOr<WorldListing> ListAllWorlds(const Labels& labels = {}) const;
  // In a fleet the pages go shard by shard, and some may be empty.
  absl::StatusOr<v1::ListWorldsResponse> ListWorlds(
      const v1::ListWorldsRequest& request) const;
  absl::StatusOr<v1::DeleteWorldResponse> DeleteWorld(
      const v1::DeleteWorldRequest& request) const;
  absl::StatusOr<v1::PauseWorldResponse> PauseWorld(
      const v1::PauseWorldRequest& request) const;
  absl::StatusOr<v1::ResumeWorldResponse> ResumeWorld(
      const v1::ResumeWorldRequest& request) const;
  // Accepts a result of up to 2 GiB, unless the request sets a limit. One that
  // is too large gives RESOURCE_EXHAUSTED, but the steps have been taken.
  absl::StatusOr<v1::StepWorldResponse> StepWorld(
      v1::StepWorldRequest request) const;
  // The worlds must share a shard. See also StepWorlds in world_handle.h.
  absl::StatusOr<v1::StepWorldsResponse> StepWorlds(
      const v1::StepWorldsRequest& request) const;
  // A batch with no request id is given one. If it reaches a daemon and the
  // connection then breaks, it is sent again for up to 25 seconds.
  absl::StatusOr<v1::ApplyCommandsResponse> ApplyCommands(
      v1::ApplyCommandsRequest request) const;
  absl::StatusOr<v1::QueryWorldResponse> QueryWorld(
      const v1::QueryWorldRequest& request) const;
  absl::StatusOr<v1::GetBodyResponse> GetBody(
      const v1::GetBodyRequest& request) const;
  absl::StatusOr<v1::ListBodiesResponse> ListBodies(
      const v1::ListBodiesRequest& request) const;
  absl::StatusOr<v1::GetJointResponse> GetJoint(
      const v1::GetJointRequest& request) const;
  absl::StatusOr<v1::ListJointsResponse> ListJoints(
      const v1::ListJointsRequest& request) const;

  absl::StatusOr<v1::RenewLeaseResponse> RenewLease(
      const v1::RenewLeaseRequest& request) const;
  absl::StatusOr<v1::ClaimWorldResponse> ClaimWorld(
      const v1::ClaimWorldRequest& request) const;
  absl::StatusOr<v1::LabelWorldResponse> LabelWorld(
      const v1::LabelWorldRequest& request) const;
  absl::StatusOr<v1::SaveWorldResponse> SaveWorld(
      const v1::SaveWorldRequest& request) const;
  absl::StatusOr<v1::DeleteSaveResponse> DeleteSave(
      const v1::DeleteSaveRequest& request) const;
  absl::StatusOr<v1::RestoreWorldResponse> RestoreWorld(
      const v1::RestoreWorldRequest& request) const;
  // The new world is on the shard of the old.
  absl::StatusOr<v1::ForkWorldResponse> ForkWorld(
      const v1::ForkWorldRequest& request) const;
  // The bytes of a snapshot file.
  absl::StatusOr<std::string> SnapshotWorld(
      const v1::SnapshotWorldRequest& request) const;
  absl::StatusOr<v1::Scene> ExportScene(
      const v1::ExportSceneRequest& request) const;

  // The worlds of one stream must share a shard.
  FrameStream WatchWorlds(const v1::WatchWorldsRequest& request,
                          const WatchOptions& options = {}) const;
  // In a fleet, name any world of the shard that the stream is for.
  ExchangeStream Exchange(const std::string& world = "",
                          const ExchangeOptions& options = {}) const;
  RecordingStream RecordWorld(const v1::RecordWorldRequest& request) const;

  absl::StatusOr<ImportedScene> ImportScene(
      const v1::ImportSceneRequest& request) const;
  // Uploads a .json, .gltf or .glb file, with the buffers that it names in its
  // own folder or below.
  absl::StatusOr<ImportedScene> ImportSceneFile(
      const std::filesystem::path& file,
      const SceneFileOptions& options = {}) const;

  // The shards behind a proxy, in order, or else the one daemon. Never empty.
  absl::StatusOr<std::vector<Shard>> ListShards() const;
  // With no shard, a proxy gives these three to any daemon that is up.
  absl::StatusOr<v1::GetDaemonResponse> GetDaemon(
      const v1::GetDaemonRequest& request = {},
      std::optional<uint32_t> shard = {}) const;
  absl::StatusOr<v1::DrainDaemonResponse> DrainDaemon(
      const v1::DrainDaemonRequest& request,
      std::optional<uint32_t> shard = {}) const;
  // gRPC's health check, which needs no token.
  absl::Status CheckHealth(std::optional<uint32_t> shard = {}) const;

 private:
  friend class Session;
  struct Connection;

  std::shared_ptr<const Connection> connection_;
};

}  // namespace physd

#endif  // PHYSD_CLIENT_H_
