#include "physd/client.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/upload.h"
#include "physd/v1/world_service.grpc.pb.h"

namespace physd {
namespace {

using client::Stub;

absl::StatusOr<v1::Scene> ParseScene(const absl::StatusOr<std::string>& bytes) {
  if (!bytes.ok()) return bytes.status();
  if (v1::Scene scene; scene.ParseFromString(*bytes)) return scene;
  return absl::DataLossError("the parts of the scene do not parse");
}

}  // namespace

Client::Client(const ClientOptions& options)
    : connection_(std::make_shared<Connection>(options)) {}

Client Client::With(const CallOptions& options) const {
  Client copy = *this;
  copy.connection_ = std::make_shared<Connection>(*connection_, options);
  return copy;
}

absl::StatusOr<v1::World> Client::Create(const std::string& name,
                                         const v1::Scene& scene) const {
  v1::CreateWorldRequest request;
  request.set_name(name);
  *request.mutable_scene() = scene;
  const auto created = CreateWorld(request);
  if (!created.ok()) return created.status();
  return created->world();
}

absl::StatusOr<v1::GetDaemonResponse> Client::GetDaemon(
    const v1::GetDaemonRequest& request, std::optional<uint32_t> shard) const {
  return connection_->CallAt(shard, &Stub::GetDaemon, request);
}

absl::StatusOr<v1::DrainDaemonResponse> Client::DrainDaemon(
    const v1::DrainDaemonRequest& request,
    std::optional<uint32_t> shard) const {
  return connection_->CallAt(shard, &Stub::DrainDaemon, request);
}

absl::Status Client::CheckHealth(std::optional<uint32_t> shard) const {
  return connection_->CheckHealth(shard);
}

absl::StatusOr<v1::GetWorldResponse> Client::GetWorld(
    const v1::GetWorldRequest& request) const {
  return connection_->Call(&Stub::GetWorld, request);
}

absl::StatusOr<v1::DeleteWorldResponse> Client::DeleteWorld(
    const v1::DeleteWorldRequest& request) const {
  return connection_->Call(&Stub::DeleteWorld, request);
}

absl::StatusOr<v1::PauseWorldResponse> Client::PauseWorld(
    const v1::PauseWorldRequest& request) const {
  return connection_->Call(&Stub::PauseWorld, request);
}

absl::StatusOr<v1::ResumeWorldResponse> Client::ResumeWorld(
    const v1::ResumeWorldRequest& request) const {
  return connection_->Call(&Stub::ResumeWorld, request);
}

absl::StatusOr<v1::ApplyCommandsResponse> Client::ApplyCommands(
    v1::ApplyCommandsRequest request) const {
  connection_->request_ids().Assign(request);
  return connection_->ApplyUntilAnswered(request);
}

absl::StatusOr<v1::StepWorldsResponse> Client::StepWorlds(
    const v1::StepWorldsRequest& request) const {
  return connection_->CallAt(
      client::RouteOf(request.worlds().empty() ? "" : request.worlds(0)),
      &Stub::StepWorlds, request);
}

absl::StatusOr<v1::ClaimWorldResponse> Client::ClaimWorld(
    const v1::ClaimWorldRequest& request) const {
  return connection_->Call(&Stub::ClaimWorld, request);
}

absl::StatusOr<v1::LabelWorldResponse> Client::LabelWorld(
    const v1::LabelWorldRequest& request) const {
  return connection_->Call(&Stub::LabelWorld, request);
}

absl::StatusOr<v1::QueryWorldResponse> Client::QueryWorld(
    const v1::QueryWorldRequest& request) const {
  return connection_->Call(&Stub::QueryWorld, request);
}

absl::StatusOr<v1::GetBodyResponse> Client::GetBody(
    const v1::GetBodyRequest& request) const {
  return connection_->Call(&Stub::GetBody, request);
}

absl::StatusOr<v1::ListBodiesResponse> Client::ListBodies(
    const v1::ListBodiesRequest& request) const {
  return connection_->Call(&Stub::ListBodies, request);
}

absl::StatusOr<v1::GetJointResponse> Client::GetJoint(
    const v1::GetJointRequest& request) const {
  return connection_->Call(&Stub::GetJoint, request);
}

absl::StatusOr<v1::ListJointsResponse> Client::ListJoints(
    const v1::ListJointsRequest& request) const {
  return connection_->Call(&Stub::ListJoints, request);
}

absl::StatusOr<v1::StepWorldResponse> Client::StepWorld(
    v1::StepWorldRequest request) const {
  if (!request.has_max_response_bytes()) {
    request.set_max_response_bytes(client::kMaxResponseBytes);
  }
  auto response = connection_->Call(&Stub::StepWorld, request);
  if (!response.ok() || !response->too_large()) return response;
  return absl::ResourceExhaustedError(absl::StrCat(
      "the steps were taken, up to tick ", response->world().tick(),
      ", but their result is too large to return; take fewer at a time, or "
      "watch the world"));
}

absl::StatusOr<v1::RenewLeaseResponse> Client::RenewLease(
    const v1::RenewLeaseRequest& request) const {
  return connection_->Call(&Stub::RenewLease, request);
}

absl::StatusOr<v1::SaveWorldResponse> Client::SaveWorld(
    const v1::SaveWorldRequest& request) const {
  return connection_->Call(&Stub::SaveWorld, request);
}

absl::StatusOr<v1::DeleteSaveResponse> Client::DeleteSave(
    const v1::DeleteSaveRequest& request) const {
  return connection_->Call(&Stub::DeleteSave, request);
}

absl::StatusOr<v1::RestoreWorldResponse> Client::RestoreWorld(
    const v1::RestoreWorldRequest& request) const {
  return connection_->Call(&Stub::RestoreWorld, request);
}

absl::StatusOr<std::string> Client::SnapshotWorld(
    const v1::SnapshotWorldRequest& request) const {
  return connection_->Download(&Stub::SnapshotWorld, request,
                               &v1::SnapshotWorldResponse::part);
}

absl::StatusOr<v1::Scene> Client::ExportScene(
    const v1::ExportSceneRequest& request) const {
  return ParseScene(connection_->Download(&Stub::ExportScene, request,
                                          &v1::ExportSceneResponse::part));
}

absl::StatusOr<ImportedScene> Client::ImportScene(
    const v1::ImportSceneRequest& request) const {
  std::vector<std::string> warnings;
  std::vector<v1::SceneNode> nodes;
  absl::StatusOr<v1::Scene> scene = ParseScene(connection_->Download(
      &Stub::ImportScene, request,
      [&](const v1::ImportSceneResponse& response) -> const v1::Part& {
        warnings.insert(warnings.end(), response.warnings().begin(),
                        response.warnings().end());
        nodes.insert(nodes.end(), response.nodes().begin(),
                     response.nodes().end());
        return response.scene_part();
      }));
  if (!scene.ok()) return scene.status();
  return ImportedScene{*std::move(scene), std::move(warnings),
                       std::move(nodes)};
}

absl::StatusOr<ImportedScene> Client::ImportSceneFile(
    const std::filesystem::path& file, const SceneFileOptions& options) const {
  absl::StatusOr<client::Upload> upload = client::GatherUpload(file);
  if (!upload.ok()) return upload.status();
  upload->request.set_meshes_as_static(options.meshes_as_static);
  upload->request.set_include_nodes(options.include_nodes);
  absl::StatusOr<ImportedScene> imported = ImportScene(upload->request);
  if (imported.ok()) return imported;
  std::string message(imported.status().message());
  for (const std::string& omission : upload->omissions) {
    absl::StrAppend(&message, "; ", omission);
  }
  return absl::Status(imported.status().code(), message);
}

}  // namespace physd
