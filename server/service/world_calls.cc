#include "server/service/world_calls.h"

#include <algorithm>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "physd/v1/world.pb.h"
#include "server/base/errors.h"
#include "server/codec/field_paths.h"
#include "server/durability/contents.h"
#include "server/formats/initial_state.h"
#include "server/hosting/hosted_world.h"
#include "server/hosting/world_options.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/work_class.h"
#include "server/service/dispatch.h"
#include "server/service/game_tasks.h"
#include "server/sim/context.h"
#include "server/sim/listing.h"
#include "server/sim/queries.h"
#include "server/sim/report.h"

namespace physd::server {
namespace {

absl::StatusOr<Contents> CheckAndLoad(const Hosting& hosting,
                                      const v1::CreateWorldRequest& request,
                                      v1::CreateWorldResponse& response,
                                      const Context& context) {
  const absl::StatusOr<WorldOptions> options = WorldOptions::Of(request);
  if (!options.ok()) return options.status();
  if (!request.validate_only())
    PHYSD_RETURN_IF_ERROR(hosting.lifecycle.Check(*options));
  PHYSD_RETURN_IF_ERROR(RefuseUnknownFields(request));

  absl::StatusOr<NewWorld> loaded = LoadNewWorld(request, response, context);
  if (!loaded.ok()) return loaded.status();
  return Contents{std::move(loaded->simulation), std::move(loaded->start)};
}

// A load that takes longer than its lane allows begins again in the bulk lane.
void CreateIn(Lane lane, Hosting& hosting,
              const v1::CreateWorldRequest& request,
              v1::CreateWorldResponse& response, const Call& call) {
  hosting.services.lanes[lane].RunSoon([&, lane, call] {
    const auto stop = [&, start = Clock::now()] {
      return Clock::now() - start > TimeLimitOf(lane) || call.cancelled();
    };
    absl::StatusOr<Contents> contents = CheckAndLoad(
        hosting, request, response, hosting.services.context(stop));
    if (call.cancelled()) return call.finish(absl::CancelledError());
    if (absl::IsCancelled(contents.status())) {
      response.Clear();
      return CreateIn(Lane::kBulk, hosting, request, response, call);
    }
    if (!contents.ok() || request.validate_only())
      return call.finish(contents.status());
    hosting.lifecycle.Create(*WorldOptions::Of(request), *std::move(contents),
                             response.mutable_world(), call.finish);
  });
}

template <typename Request, typename Response>
void DispatchPause(Hosting& hosting, const Request& request, Response& response,
                   const Call& call, bool paused) {
  Dispatch(hosting.registry,
           {.address = {"name", request.name(), request.epoch()},
            .traits = {.activity = Activity::kStep, .ordered = true},
            .fence = request.fence(),
            .run =
                [&response, paused](const TaskContext& context) {
                  context.world.SetPaused(paused);
                  context.world.Describe(response.mutable_world());
                  return absl::OkStatus();
                }},
           request, call);
}

template <typename Request, typename Response>
void DispatchRead(Hosting& hosting, const Request& request, Response& response,
                  const Call& call, bool walks_world) {
  Dispatch(hosting.registry,
           {.address = {"world", request.world()},
            .traits = {.walks_world = walks_world},
            .run =
                [&](const TaskContext& context) {
                  PHYSD_RETURN_IF_ERROR(
                      Answer(context.world.model(), request, response));
                  return hosting.services.CheckResponse(response);
                }},
           request, call);
}

void DescribeInFull(HostedWorld& world, const v1::GetWorldRequest& request,
                    v1::World* message) {
  world.Describe(message);
  DescribeOnRequest(world.simulation(), request, message);
  if (request.include_costliest())
    world.streams().publisher().DescribeCostliest(message->mutable_profile());
}

}  // namespace

void Handle(Hosting& hosting, const v1::CreateWorldRequest& request,
            v1::CreateWorldResponse& response, const Call& call) {
  CreateIn(LaneFor(TimeToLoad(request.ByteSizeLong())), hosting, request,
           response, call);
}

void Handle(Hosting& hosting, const v1::GetWorldRequest& request,
            v1::GetWorldResponse& response, const Call& call) {
  Dispatch(hosting.registry,
           {.address = {"name", request.name()},
            .traits = {.walks_world = request.include_state_hash() ||
                                      request.include_costliest()},
            .run =
                [&](const TaskContext& context) {
                  DescribeInFull(context.world, request,
                                 response.mutable_world());
                  return absl::OkStatus();
                }},
           request, call);
}

void Handle(Hosting& hosting, const v1::DeleteWorldRequest& request,
            v1::DeleteWorldResponse& /*response*/, const Call& call) {
  absl::Status status = RefuseUnknownFields(request);
  if (const auto found = hosting.registry.Find({"name", request.name()});
      found.ok() && request.fence() != 0)
    status.Update((*found)->summary().CheckFence(request.fence()));
  if (!status.ok()) return call.finish(status);
  hosting.lifecycle.Delete({"name", request.name(), request.epoch()},
                           call.finish);
}

void Handle(Hosting& hosting, const v1::PauseWorldRequest& request,
            v1::PauseWorldResponse& response, const Call& call) {
  DispatchPause(hosting, request, response, call, true);
}

void Handle(Hosting& hosting, const v1::ResumeWorldRequest& request,
            v1::ResumeWorldResponse& response, const Call& call) {
  DispatchPause(hosting, request, response, call, false);
}

void Handle(Hosting& hosting, const v1::StepWorldRequest& request,
            v1::StepWorldResponse& response, const Call& call) {
  Dispatch(hosting.registry,
           {.address = {"name", request.name(), request.epoch()},
            .traits = {.activity = Activity::kStep,
                       .ordered = true,
                       .steps = std::max(request.ticks(), 1)},
            .fence = request.fence(),
            .run = [&](const TaskContext& context) -> Outcome {
              PHYSD_RETURN_IF_ERROR(
                  context.world.steps().Start(request, response, context.call));
              return HandedOn();
            }},
           request, call);
}

void Handle(Hosting& hosting, const v1::ApplyCommandsRequest& request,
            v1::ApplyCommandsResponse& response, const Call& call) {
  Dispatch(hosting.registry, BatchTask(request, response, /*may_wait=*/false),
           request, call);
}

void Handle(Hosting& hosting, const v1::QueryWorldRequest& request,
            v1::QueryWorldResponse& response, const Call& call) {
  Dispatch(hosting.registry,
           QueryTask(request, response, hosting.services, call.cancelled),
           request, call);
}

void Handle(Hosting& hosting, const v1::GetBodyRequest& request,
            v1::GetBodyResponse& response, const Call& call) {
  DispatchRead(hosting, request, response, call, /*walks_world=*/false);
}

void Handle(Hosting& hosting, const v1::ListBodiesRequest& request,
            v1::ListBodiesResponse& response, const Call& call) {
  DispatchRead(hosting, request, response, call, /*walks_world=*/true);
}

void Handle(Hosting& hosting, const v1::GetJointRequest& request,
            v1::GetJointResponse& response, const Call& call) {
  DispatchRead(hosting, request, response, call, /*walks_world=*/false);
}

void Handle(Hosting& hosting, const v1::ListJointsRequest& request,
            v1::ListJointsResponse& response, const Call& call) {
  DispatchRead(hosting, request, response, call, /*walks_world=*/true);
}

}  // namespace physd::server
