// The commands that create, delete, pause and resume worlds.
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "clients/physctl/commands.h"
#include "clients/physctl/output.h"

namespace physd::physctl {
namespace {

// The file is the request's `scene`, so its paths start below that field.
std::string InFile(const std::string& file, absl::string_view message) {
  return absl::StrCat(file, ": ", absl::StripPrefix(message, "scene."));
}

template <typename Response>
absl::Status Announce(const Invocation& call, const char* verb,
                      const absl::StatusOr<Response>& response) {
  if (!response.ok()) return response.status();
  if (call.json()) {
    PrintJson(response->world());
  } else {
    PrintLine(absl::StrCat(verb, " ", response->world().name(), " at tick ",
                           response->world().tick()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AboutFile(const std::string& file, const absl::Status& status) {
  if (status.ok() || absl::IsUnavailable(status) ||
      absl::IsUnauthenticated(status))
    return status;
  for (const char* field :
       {"name:", "durable:", "recover_paused:", "lease_seconds:"}) {
    if (std::string(status.message()).starts_with(field)) return status;
  }
  return {status.code(), InFile(file, status.message())};
}

absl::StatusOr<ImportedScene> ImportFile(const Invocation& call,
                                         const std::string& file,
                                         bool include_nodes) {
  absl::StatusOr<ImportedScene> imported = call.client.ImportSceneFile(
      file, {.meshes_as_static = call.arguments.Has("meshes-as-static"),
             .include_nodes = include_nodes});
  if (!imported.ok()) return AboutFile(file, imported.status());
  for (const auto& warning : imported->warnings) Warn(InFile(file, warning));
  return imported;
}

absl::StatusOr<v1::CreateWorldResponse> CreateFromFile(
    const Invocation& call, const std::string& file,
    v1::CreateWorldRequest request) {
  if (std::optional<std::string> snapshot = ReadIfSnapshot(file)) {
    request.set_snapshot(*std::move(snapshot));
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

absl::Status Create(const Invocation& call) {
  v1::CreateWorldRequest request;
  request.set_name(call.words()[0]);
  ReadLifetimeFlags(call.arguments, request);
  const auto created = call.words().size() > 1
                           ? CreateFromFile(call, call.words()[1], request)
                           : call.client.CreateWorld(request);
  if (!created.ok()) return created.status();
  if (call.json()) {
    PrintJson(*created);
    return absl::OkStatus();
  }
  const v1::World& world = created->world();
  PrintLine(absl::StrCat("created ", world.name(), ": ",
                         Counted(world.body_count(), "body", "bodies"), ", ",
                         Counted(world.joint_count(), "joint", "joints"), ", ",
                         world.settings().tick_rate_hz(), " Hz, ",
                         StateOf(world), world.durable() ? ", durable" : ""));
  return absl::OkStatus();
}

absl::Status Delete(const Invocation& call) {
  v1::DeleteWorldRequest request;
  request.set_name(call.words()[0]);
  const auto response = call.client.DeleteWorld(request);
  if (!response.ok()) return response.status();
  if (call.json()) {
    PrintJson(*response);
  } else {
    PrintLine("deleted " + request.name());
  }
  return absl::OkStatus();
}

absl::Status Pause(const Invocation& call) {
  v1::PauseWorldRequest request;
  request.set_name(call.words()[0]);
  return Announce(call, "paused", call.client.PauseWorld(request));
}

absl::Status Resume(const Invocation& call) {
  v1::ResumeWorldRequest request;
  request.set_name(call.words()[0]);
  return Announce(call, "resumed", call.client.ResumeWorld(request));
}

}  // namespace physd::physctl
