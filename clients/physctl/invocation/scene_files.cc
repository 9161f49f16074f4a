#include "clients/physctl/invocation/scene_files.h"

#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "clients/physctl/base/files.h"
#include "clients/physctl/invocation/connection.h"

namespace physd::physctl {
namespace {

// The file is the request's `scene`, so its paths start below that field.
std::string InFile(const std::string& file, absl::string_view message) {
  return absl::StrCat(file, ": ", absl::StripPrefix(message, "scene."));
}

}  // namespace

absl::Status AboutFile(const std::string& file, const absl::Status& status) {
  const absl::string_view message = status.message();
  if (!absl::StartsWith(message, "scene") &&
      !absl::StartsWith(message, "snapshot"))
    return status;
  return {status.code(), InFile(file, message)};
}

absl::StatusOr<ImportedScene> ImportFile(const Invocation& call,
                                         const std::string& file,
                                         bool include_nodes) {
  absl::StatusOr<ImportedScene> imported = call.client.ImportSceneFile(
      file, {.meshes_as_static = call.arguments.Has("meshes-as-static"),
             .include_nodes = include_nodes});
  const absl::Status& status = imported.status();
  if (IsLostDaemon(status) || absl::IsUnauthenticated(status)) return status;
  if (!status.ok())
    return absl::Status(status.code(), InFile(file, status.message()));
  for (const auto& warning : imported->warnings) Warn(InFile(file, warning));
  return imported;
}

absl::StatusOr<v1::CreateWorldResponse> CreateFromFile(
    const Invocation& call, const std::string& file,
    v1::CreateWorldRequest request) {
  absl::StatusOr<std::optional<std::string>> snapshot = ReadIfSnapshot(file);
  if (!snapshot.ok()) return snapshot.status();
  if (*snapshot) {
    request.set_snapshot(**std::move(snapshot));
  } else {
    absl::StatusOr<ImportedScene> imported = ImportFile(call, file);
    if (!imported.ok()) return imported.status();
    *request.mutable_scene() = std::move(imported->scene);
  }
  auto created = call.client.CreateWorld(request);
  if (!created.ok()) return AboutFile(file, created.status());
  for (const auto& warning : created->warnings()) Warn(InFile(file, warning));
  return created;
}

}  // namespace physd::physctl
