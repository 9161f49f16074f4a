// The calls that make, change and read worlds. Each is as in WorldService.
#ifndef PHYSD_EMBEDDED_WORLD_CALLS_H_
#define PHYSD_EMBEDDED_WORLD_CALLS_H_

#include <utility>

#include "absl/status/status.h"
#include "embedded/engine.h"
#include "physd/v1/world_service.pb.h"
#include "server/base/errors.h"
#include "server/sim/listing.h"

namespace physd::embedded {

absl::Status Handle(Engine& engine, const v1::CreateWorldRequest& request,
                    v1::CreateWorldResponse& response);
absl::Status Handle(Engine& engine, const v1::GetWorldRequest& request,
                    v1::GetWorldResponse& response);
absl::Status Handle(Engine& engine, const v1::ListWorldsRequest& request,
                    v1::ListWorldsResponse& response);
absl::Status Handle(Engine& engine, const v1::DeleteWorldRequest& request,
                    v1::DeleteWorldResponse& response);
absl::Status Handle(Engine& engine, const v1::PauseWorldRequest& request,
                    v1::PauseWorldResponse& response);
absl::Status Handle(Engine& engine, const v1::StepWorldRequest& request,
                    v1::StepWorldResponse& response);
absl::Status Handle(Engine& engine, const v1::ApplyCommandsRequest& request,
                    v1::ApplyCommandsResponse& response);
absl::Status Handle(Engine& engine, const v1::QueryWorldRequest& request,
                    v1::QueryWorldResponse& response);

// Gives one frame, if there is anything new for the subscription.
absl::Status Handle(Engine& engine, const v1::WatchWorldsRequest& request,
                    v1::WatchWorldsResponse& response);
absl::Status Handle(Engine& engine, const v1::Unsubscribe& request,
                    v1::DeleteWorldResponse& response);

// For the requests that get or list bodies and joints.
template <typename Request, typename Response>
  requires requires(server::Model& model, Request request, Response response) {
    server::Answer(model, request, response);
  }
absl::Status Handle(Engine& engine, const Request& request,
                    Response& response) {
  const auto simulation = engine.FindSimulation("world", request.world());
  return simulation.ok()
             ? server::Answer((*simulation)->model(), request, response)
             : simulation.status();
}

// Refuses the options of a CreateWorldRequest or a ForkWorldRequest that need a
// daemon.
template <typename Request>
absl::Status CheckLocal(const Request& request) {
  for (const auto& [field, given] :
       {std::pair("lease_seconds", request.lease_seconds() != 0),
        {"durable", request.durable()},
        {"recover_paused", request.recover_paused()},
        {"pause_on_lapse", request.pause_on_lapse()},
        {"owner", !request.owner().empty()},
        {"labels", !request.labels().empty()}}) {
    if (given)
      return AtField(field, absl::UnimplementedError("needs a daemon"));
  }
  return absl::OkStatus();
}

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_WORLD_CALLS_H_
