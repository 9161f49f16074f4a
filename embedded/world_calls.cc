#include "embedded/world_calls.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/sim/queries.h"
#include "server/sim/report.h"

namespace physd::embedded {
namespace {

absl::Status CheckWatchOptions(v1::WatchWorldsRequest request) {
  if (request.worlds_size() != 1)
    return server::InvalidField("worlds", "needs one name, but has ",
                                request.worlds_size());
  request.clear_worlds();
  request.clear_subscription();
  request.clear_include_velocities();
  // A frame may always have every shape, and no tick passes by itself.
  request.clear_share_shapes();
  request.clear_idle_ticks();
  std::vector<const google::protobuf::FieldDescriptor*> given;
  v1::WatchWorldsRequest::GetReflection()->ListFields(request, &given);
  return given.empty() ? absl::OkStatus()
                       : AtField(given.front()->name(),
                                 absl::UnimplementedError("needs a daemon"));
}

}  // namespace

absl::Status Handle(Engine& engine, const v1::CreateWorldRequest& request,
                    v1::CreateWorldResponse& response) {
  PHYSD_RETURN_IF_ERROR(CheckLocal(request));
  if (!request.validate_only())
    PHYSD_RETURN_IF_ERROR(engine.CheckVacant(request.name()));
  auto loaded = server::LoadNewWorld(request, response, engine.context());
  if (!loaded.ok() || request.validate_only()) return loaded.status();
  engine
      .Add(request.name(), std::move(*loaded->simulation),
           std::move(loaded->start))
      .Describe(*response.mutable_world());
  return absl::OkStatus();
}

absl::Status Handle(Engine& engine, const v1::GetWorldRequest& request,
                    v1::GetWorldResponse& response) {
  const auto simulation = engine.FindSimulation("name", request.name());
  if (!simulation.ok()) return simulation.status();
  v1::World& message = *response.mutable_world();
  message.set_name(request.name());
  const auto world = engine.worlds().find(request.name());
  world != engine.worlds().end() ? world->second.Describe(message)
                                 : DescribeSimulation(**simulation, message);
  server::DescribeOnRequest(**simulation, request, &message);
  return absl::OkStatus();
}

// No world here has labels.
absl::Status Handle(Engine& engine, const v1::ListWorldsRequest& request,
                    v1::ListWorldsResponse& response) {
  const absl::StatusOr<int> size = server::PageSize(request.page_size());
  if (!size.ok() || !request.labels().empty()) return size.status();
  auto next = engine.worlds().lower_bound(request.page_token());
  for (; next != engine.worlds().end() && response.worlds_size() < *size;
       ++next)
    next->second.Describe(*response.add_worlds());
  if (next != engine.worlds().end()) response.set_next_page_token(next->first);
  return absl::OkStatus();
}

absl::Status Handle(Engine& engine, const v1::DeleteWorldRequest& request,
                    v1::DeleteWorldResponse& /*response*/) {
  if (request.epoch() != 0)
    PHYSD_RETURN_IF_ERROR(
        engine.FindWorld("name", request.name(), request.epoch()).status());
  return engine.Remove(request.name());
}

absl::Status Handle(Engine& engine, const v1::PauseWorldRequest& request,
                    v1::PauseWorldResponse& response) {
  const auto world = engine.FindWorld("name", request.name(), request.epoch());
  if (world.ok()) (*world)->Describe(*response.mutable_world());
  return world.status();
}

absl::Status Handle(Engine& engine, const v1::StepWorldRequest& request,
                    v1::StepWorldResponse& response) {
  const auto found = engine.FindWorld("name", request.name(), request.epoch());
  if (!found.ok()) return found.status();
  const v1::StepView view = request.view();
  if (!v1::StepView_IsValid(view))
    return server::InvalidField("view", "has the unknown value ", view);
  LocalWorld& world = **found;
  server::Changes changes;
  PHYSD_RETURN_IF_ERROR(
      world.Step(request.has_ticks() ? request.ticks() : 1, changes));
  world.Describe(*response.mutable_world());
  if (view == v1::STEP_VIEW_REPORT) {
    server::WriteReport(world.simulation(), changes.events,
                        response.mutable_report());
  } else if (view != v1::STEP_VIEW_NONE) {
    world.WriteFrame(changes, view == v1::STEP_VIEW_FRAME_WITH_VELOCITIES,
                     *response.mutable_frame());
  }
  return absl::OkStatus();
}

absl::Status Handle(Engine& engine, const v1::ApplyCommandsRequest& request,
                    v1::ApplyCommandsResponse& response) {
  const auto world =
      engine.FindWorld("world", request.world(), request.epoch());
  return world.ok() ? (*world)->simulation().Apply(request, response)
                    : world.status();
}

absl::Status Handle(Engine& engine, const v1::QueryWorldRequest& request,
                    v1::QueryWorldResponse& response) {
  const auto simulation = engine.FindSimulation("world", request.world());
  if (!simulation.ok()) return simulation.status();
  return server::Answer((*simulation)->model(), request, response,
                        [] { return false; });
}

absl::Status Handle(Engine& engine, const v1::WatchWorldsRequest& request,
                    v1::WatchWorldsResponse& response) {
  PHYSD_RETURN_IF_ERROR(CheckWatchOptions(request));
  const auto world = engine.FindWorld("worlds[0]", request.worlds(0));
  if (!world.ok()) return world.status();
  if (std::optional<v1::Frame> frame = (*world)->NextFrame(
          request.subscription(), request.include_velocities()))
    *response.add_frames() = *std::move(frame);
  return absl::OkStatus();
}

absl::Status Handle(Engine& engine, const v1::Unsubscribe& request,
                    v1::DeleteWorldResponse& /*response*/) {
  const auto world = engine.FindWorld("world", request.world());
  if (world.ok()) (*world)->Unsubscribe(request.subscription());
  return world.status();
}

}  // namespace physd::embedded
