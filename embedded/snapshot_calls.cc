#include "embedded/snapshot_calls.h"

#include <string>
#include <utility>

#include "embedded/world_calls.h"
#include "server/base/errors.h"
#include "server/formats/scene_writer.h"
#include "server/formats/snapshot.h"

namespace physd::embedded {
namespace {

absl::StatusOr<server::NewWorld> LoadSource(
    const v1::RestoreWorldRequest& request, LocalWorld& world,
    const server::Context& context, v1::CreateWorldResponse& loaded) {
  if (request.start()) {
    auto simulation = world.start().Load(loaded, context);
    if (!simulation.ok()) return simulation.status();
    return server::NewWorld{*std::move(simulation)};
  }
  if (!request.has_scene() && request.snapshot().empty())
    return server::InvalidField("save",
                                "it, snapshot, start or scene is required");
  v1::CreateWorldRequest source;
  source.set_snapshot(request.snapshot());
  if (request.has_scene()) *source.mutable_scene() = request.scene();
  return server::LoadNewWorld(source, loaded, context);
}

absl::Status RestoreFrom(const v1::RestoreWorldRequest& request, Engine& engine,
                         LocalWorld& world,
                         v1::RestoreWorldResponse& response) {
  if (request.has_save()) {
    const auto save = world.saves().Find(request.save());
    if (save.ok()) world.Restore(**save, engine.NewEpoch());
    return save.status();
  }
  v1::CreateWorldResponse loaded;
  absl::StatusOr<server::NewWorld> source =
      LoadSource(request, world, engine.context(), loaded);
  if (!source.ok()) return source.status();
  world.Restore(*source->simulation, engine.NewEpoch());
  if (request.has_scene()) world.start() = std::move(source->start);
  *response.mutable_warnings() = loaded.warnings();
  return absl::OkStatus();
}

template <typename Request, typename Write>
absl::Status WriteFile(Engine& engine, const Request& request, Write write,
                       v1::Part& part) {
  const auto world = engine.FindWorld("world", request.world());
  if (!world.ok()) return world.status();
  const auto source = (*world)->StateAt(request.save());
  if (!source.ok()) return source.status();
  absl::StatusOr<std::string> file = write(**source);
  if (!file.ok()) return file.status();
  part.set_data(*std::move(file));
  part.set_last(true);
  return absl::OkStatus();
}

}  // namespace

absl::Status Handle(Engine& engine, const v1::SaveWorldRequest& request,
                    v1::SaveWorldResponse& response) {
  const auto world =
      engine.FindWorld("world", request.world(), request.epoch());
  if (!world.ok()) return world.status();
  const server::Simulation& present = **(*world)->StateAt("");
  response.set_tick(present.world().tick());
  response.set_epoch((*world)->epoch());
  return (*world)->saves().Put(request.save(), present);
}

absl::Status Handle(Engine& engine, const v1::DeleteSaveRequest& request,
                    v1::DeleteSaveResponse& /*response*/) {
  const auto world =
      engine.FindWorld("world", request.world(), request.epoch());
  return world.ok() ? (*world)->saves().Delete(request.save()) : world.status();
}

absl::Status Handle(Engine& engine, const v1::RestoreWorldRequest& request,
                    v1::RestoreWorldResponse& response) {
  const auto world =
      engine.FindWorld("world", request.world(), request.epoch());
  if (!world.ok()) return world.status();
  PHYSD_RETURN_IF_ERROR(RestoreFrom(request, engine, **world, response));
  (*world)->Describe(*response.mutable_world());
  return absl::OkStatus();
}

absl::Status Handle(Engine& engine, const v1::ForkWorldRequest& request,
                    v1::ForkWorldResponse& response) {
  const auto world =
      engine.FindWorld("world", request.world(), request.epoch());
  if (!world.ok()) return world.status();
  PHYSD_RETURN_IF_ERROR(CheckLocal(request));
  PHYSD_RETURN_IF_ERROR(engine.CheckVacant(request.name()));
  const auto source = (*world)->StateAt(request.save());
  if (!source.ok()) return source.status();
  LocalWorld& fork = engine.Add(request.name(), **source, (*world)->start());
  fork.simulation().set_profile({});
  fork.Describe(*response.mutable_world());
  return absl::OkStatus();
}

absl::Status Handle(Engine& engine, const v1::SnapshotWorldRequest& request,
                    v1::SnapshotWorldResponse& response) {
  const auto write = [](const server::Simulation& source) {
    return server::WriteSnapshot(source);
  };
  return WriteFile(engine, request, write, *response.mutable_part());
}

absl::Status Handle(Engine& engine, const v1::ExportSceneRequest& request,
                    v1::ExportSceneResponse& response) {
  return WriteFile(engine, request, server::ExportScene,
                   *response.mutable_part());
}

}  // namespace physd::embedded
