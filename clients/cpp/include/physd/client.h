// A blocking client for a physd daemon. world_service.proto documents each
// call and its errors.
#ifndef PHYSD_CLIENT_H_
#define PHYSD_CLIENT_H_

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "physd/streams.h"
#include "physd/v1/world_service.pb.h"

namespace physd {

struct ClientOptions {
  // HOST:PORT, or any other gRPC target.
  std::string server = "127.0.0.1:50051";
  // For each call but those that return a stream. Absent is no limit.
  std::optional<std::chrono::milliseconds> timeout;
};

struct SceneFileOptions {
  // Loads the meshes of a glTF that has no physics data as static bodies.
  bool meshes_as_static = false;
};

struct ImportedScene {
  v1::Scene scene;
  // What was approximated or skipped.
  std::vector<std::string> warnings;
};

// Thread-safe. Copies share one connection, which is made on first use.
class Client {
 public:
  explicit Client(const ClientOptions& options = {});

  absl::StatusOr<v1::CreateWorldResponse> CreateWorld(
      const v1::CreateWorldRequest& request) const;
  absl::StatusOr<v1::GetWorldResponse> GetWorld(
      const v1::GetWorldRequest& request) const;
  absl::StatusOr<v1::ListWorldsResponse> ListWorlds(
      const v1::ListWorldsRequest& request) const;
  absl::StatusOr<v1::DeleteWorldResponse> DeleteWorld(
      const v1::DeleteWorldRequest& request) const;
  absl::StatusOr<v1::PauseWorldResponse> PauseWorld(
      const v1::PauseWorldRequest& request) const;
  absl::StatusOr<v1::ResumeWorldResponse> ResumeWorld(
      const v1::ResumeWorldRequest& request) const;
  // Accepts a result of any size, unless the request sets a limit.
  absl::StatusOr<v1::StepWorldResponse> StepWorld(
      v1::StepWorldRequest request) const;
  absl::StatusOr<v1::ApplyCommandsResponse> ApplyCommands(
      const v1::ApplyCommandsRequest& request) const;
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
  absl::StatusOr<v1::SaveWorldResponse> SaveWorld(
      const v1::SaveWorldRequest& request) const;
  absl::StatusOr<v1::DeleteSaveResponse> DeleteSave(
      const v1::DeleteSaveRequest& request) const;
  absl::StatusOr<v1::RestoreWorldResponse> RestoreWorld(
      const v1::RestoreWorldRequest& request) const;
  absl::StatusOr<v1::ForkWorldResponse> ForkWorld(
      const v1::ForkWorldRequest& request) const;
  // The bytes of a snapshot file.
  absl::StatusOr<std::string> SnapshotWorld(
      const v1::SnapshotWorldRequest& request) const;
  absl::StatusOr<v1::Scene> ExportScene(
      const v1::ExportSceneRequest& request) const;

  FrameStream WatchWorlds(const v1::WatchWorldsRequest& request) const;
  ExchangeStream Exchange() const;
  RecordingStream RecordWorld(const v1::RecordWorldRequest& request) const;

  absl::StatusOr<ImportedScene> ImportScene(
      const v1::ImportSceneRequest& request) const;
  // Uploads a .json, .gltf or .glb file, with the buffers that it names in its
  // own folder or below.
  absl::StatusOr<ImportedScene> ImportSceneFile(
      const std::filesystem::path& file,
      const SceneFileOptions& options = {}) const;

 private:
  struct Connection;

  std::shared_ptr<Connection> connection_;
};

}  // namespace physd

#endif  // PHYSD_CLIENT_H_
