#include "server/service/snapshot_calls.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "physd/v1/world_service.pb.h"
#include "server/base/errors.h"
#include "server/formats/initial_state.h"
#include "server/formats/scene_writer.h"
#include "server/formats/snapshot.h"
#include "server/frames/frame_length.h"
#include "server/hosting/hosted_world.h"
#include "server/hosting/job_queue.h"
#include "server/hosting/saved_states.h"
#include "server/hosting/world_options.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/work_class.h"
#include "server/service/dispatch.h"
#include "server/sim/context.h"
#include "server/sim/footprint.h"
#include "server/sim/scene_loader.h"
#include "server/sim/simulation.h"
#include "server/streaming/packets.h"

namespace physd::server {
namespace {

constexpr JobTraits kCopying = {
    .activity = Activity::kStore, .ordered = true, .walks_world = true};

// A write that copies or frees a whole world.
template <typename Request, typename Run>
WorldTask CopyingTask(const Request& request, Run run) {
  return {.address = {"world", request.world(), request.epoch()},
          .traits = kCopying,
          .fence = request.fence(),
          .run = std::move(run)};
}

// Restores a world to a scene, a snapshot or its start. That is loaded outside
// the world's turns, so the world goes on until it is replaced.
class Reload : public std::enable_shared_from_this<Reload> {
 public:
  Reload(const v1::RestoreWorldRequest& request,
         v1::RestoreWorldResponse& response, Context context)
      : request_(request), response_(response), context_(std::move(context)) {}

  Outcome Run(HostedWorld& world) {
    SavedStates& states = world.saved_states();
    if (!source_) {
      if (request_.start()) start_ = states.start();
      return Retry{
          [self = shared_from_this()] { self->source_ = self->Load(); },
          TimeToLoad(request_.ByteSizeLong() + start_.size())};
    }
    if (!source_->ok()) return source_->status();
    PHYSD_RETURN_IF_ERROR(states.Restore(std::move(***source_)));
    if (request_.has_scene()) states.set_start(std::move(start_));
    *response_.mutable_warnings() = loaded_.warnings();
    world.Describe(response_.mutable_world());
    return absl::OkStatus();
  }

 private:
  using Source = absl::StatusOr<std::unique_ptr<Simulation>>;

  Source Load() {
    if (request_.start()) return start_.Load(loaded_, context_);
    if (request_.has_scene()) {
      Source simulation = LoadScene(request_.scene(), loaded_, context_);
      PHYSD_RETURN_IF_ERROR(InField("scene", simulation.status()));
      start_ = {request_.scene().SerializeAsString(), *context_.shapes};
      return simulation;
    }
    if (!request_.has_snapshot())
      return InvalidField("save", "it, snapshot, start or scene is required");
    auto restored = ReadSnapshot(request_.snapshot(), loaded_, context_);
    PHYSD_RETURN_IF_ERROR(InField("snapshot", restored.status()));
    return std::move(restored->simulation);
  }

  const v1::RestoreWorldRequest& request_;
  v1::RestoreWorldResponse& response_;
  const Context context_;
  InitialState start_;
  v1::CreateWorldResponse loaded_;
  std::optional<Source> source_;
};

Outcome Fork(Hosting& hosting, const TaskContext& context,
             const v1::ForkWorldRequest& request,
             v1::ForkWorldResponse& response) {
  SavedStates& states = context.world.saved_states();
  const auto source = states.StateAt(request.save());
  const absl::StatusOr<WorldOptions> options = WorldOptions::Of(request);
  if (!options.ok()) return options.status();
  PHYSD_RETURN_IF_ERROR(hosting.lifecycle.Check(*options));
  if (!source.ok()) return source.status();
  auto memory = hosting.services.limits.Reserve("world", BytesToCopy(**source));
  if (!memory.ok()) return memory.status();
  auto copy = std::make_unique<Simulation>(**source);
  memory->reset();
  copy->set_profile({});
  hosting.lifecycle.Create(*options, {std::move(copy), states.start()},
                           response.mutable_world(), context.call.finish);
  return HandedOn();
}

template <typename Response>
absl::Status WriteInParts(const Simulation& simulation, bool as_snapshot,
                          std::vector<Response>& responses) {
  const size_t length = as_snapshot ? SnapshotLength(simulation)
                                    : WholeWorldLength(simulation.model()) +
                                          simulation.ScriptBytes();
  const auto memory = ReserveToSend("world", length, simulation.model());
  if (!memory.ok()) return memory.status();
  const auto file =
      as_snapshot ? WriteSnapshot(simulation) : ExportScene(simulation);
  if (!file.ok()) return file.status();
  for (std::string_view rest = *file; !rest.empty();)
    TakePart(rest, *responses.emplace_back().mutable_part());
  return absl::OkStatus();
}

template <typename Request, typename Response>
void DispatchDownload(Hosting& hosting, const Request& request,
                      std::vector<Response>& responses, const Call& call,
                      bool as_snapshot) {
  Dispatch(hosting.registry,
           {.address = {"world", request.world()},
            .traits = {.activity = Activity::kStore, .walks_world = true},
            .run =
                [&, as_snapshot](const TaskContext& context) {
                  const auto source =
                      context.world.saved_states().StateAt(request.save());
                  return source.ok()
                             ? WriteInParts(**source, as_snapshot, responses)
                             : source.status();
                }},
           request, call);
}

}  // namespace

void Handle(Hosting& hosting, const v1::SaveWorldRequest& request,
            v1::SaveWorldResponse& response, const Call& call) {
  const auto save = [&](const TaskContext& context) {
    response.set_tick(context.world.simulation().world().tick());
    response.set_epoch(context.world.summary().epoch());
    return context.world.saved_states().Save(request.save());
  };
  Dispatch(hosting.registry, CopyingTask(request, save), request, call);
}

void Handle(Hosting& hosting, const v1::DeleteSaveRequest& request,
            v1::DeleteSaveResponse& /*response*/, const Call& call) {
  const auto erase = [&](const TaskContext& context) {
    return context.world.saved_states().Delete(request.save());
  };
  Dispatch(hosting.registry, CopyingTask(request, erase), request, call);
}

void Handle(Hosting& hosting, const v1::RestoreWorldRequest& request,
            v1::RestoreWorldResponse& response, const Call& call) {
  const auto reload =
      request.has_save()
          ? nullptr
          : std::make_shared<Reload>(request, response,
                                     hosting.services.context(call.cancelled));
  WorldTask task =
      CopyingTask(request, [&, reload](const TaskContext& context) -> Outcome {
        if (reload != nullptr) return reload->Run(context.world);
        PHYSD_RETURN_IF_ERROR(
            context.world.saved_states().RestoreSave(request.save()));
        context.world.Describe(response.mutable_world());
        return absl::OkStatus();
      });
  // The world that it becomes may be far larger than the one that it is.
  if (reload != nullptr) task.traits.least_lane = Lane::kJobs;
  Dispatch(hosting.registry, std::move(task), request, call);
}

void Handle(Hosting& hosting, const v1::ForkWorldRequest& request,
            v1::ForkWorldResponse& response, const Call& call) {
  Dispatch(hosting.registry,
           {.address = {"world", request.world(), request.epoch()},
            .traits = kCopying,
            .run =
                [&](const TaskContext& context) {
                  return Fork(hosting, context, request, response);
                }},
           request, call);
}

void Handle(Hosting& hosting, const v1::SnapshotWorldRequest& request,
            std::vector<v1::SnapshotWorldResponse>& responses,
            const Call& call) {
  DispatchDownload(hosting, request, responses, call, /*as_snapshot=*/true);
}

void Handle(Hosting& hosting, const v1::ExportSceneRequest& request,
            std::vector<v1::ExportSceneResponse>& responses, const Call& call) {
  DispatchDownload(hosting, request, responses, call, /*as_snapshot=*/false);
}

}  // namespace physd::server
