// The calls of Host that save, restore, copy and record worlds.
#include <utility>

#include "server/runtime/host.h"
#include "server/runtime/watching.h"
#include "server/scene/errors.h"
#include "server/scene/field_paths.h"
#include "server/scene/snapshot.h"

namespace physd::runtime {

namespace {

const Mailbox::Job kCopying = {.is_write = true,
                               .cost = Mailbox::Cost::kGrowsWithWorld};

absl::StatusOr<std::unique_ptr<scene::Simulation>> LoadSource(
    const LiveWorld& world, const v1::RestoreWorldRequest& request,
    v1::CreateWorldResponse& loaded, const scene::Context& context) {
  if (request.start()) return world.start().Load(loaded, context);
  if (request.has_scene()) {
    auto simulation = scene::Simulation::Load(request.scene(), loaded, context);
    PHYSD_RETURN_IF_ERROR(scene::InField("scene", simulation.status()));
    return simulation;
  }
  if (!request.has_snapshot())
    return absl::InvalidArgumentError(
        "save: it, snapshot, start or scene is required");
  auto restored = scene::ReadSnapshot(request.snapshot(), loaded, context);
  PHYSD_RETURN_IF_ERROR(scene::InField("snapshot", restored.status()));
  return std::move(restored->simulation);
}

}  // namespace

void Host::Serve(const v1::SaveWorldRequest& request,
                 v1::SaveWorldResponse& response, const Call& call) {
  PostTo(request, call, kCopying, [&](LiveWorld& world) {
    response.set_tick(world.simulation().world().tick());
    PHYSD_RETURN_IF_ERROR(services_.CheckMemory());
    return world.Save(request.save());
  });
}

void Host::Serve(const v1::DeleteSaveRequest& request,
                 v1::DeleteSaveResponse& /*response*/, const Call& call) {
  PostTo(request, call, kCopying,
         [&](LiveWorld& world) { return world.DeleteSave(request.save()); });
}

absl::Status Host::Restore(LiveWorld& world,
                           const v1::RestoreWorldRequest& request,
                           v1::RestoreWorldResponse& response,
                           const Call& call) {
  if (request.has_save()) {
    const auto save = world.saves().Find(request.save());
    if (!save.ok()) return save.status();
    world.Restore([&](scene::Simulation& present) { present = **save; });
  } else {
    v1::CreateWorldResponse loaded;
    const auto source =
        LoadSource(world, request, loaded, services_.context(call.cancelled));
    if (!source.ok()) return source.status();
    world.Restore(
        [&](scene::Simulation& present) { present = std::move(**source); });
    if (request.has_scene())
      world.set_start({request.scene().SerializeAsString(), *services_.shapes});
    *response.mutable_warnings() = loaded.warnings();
  }
  world.Describe(response.mutable_world());
  return absl::OkStatus();
}

void Host::Serve(const v1::RestoreWorldRequest& request,
                 v1::RestoreWorldResponse& response, const Call& call) {
  Mailbox::Job job = kCopying;
  if (!request.has_save()) job.cost = Mailbox::Cost::kLarge;
  PostTo(request, call, job, [&, call](LiveWorld& world) {
    return Restore(world, request, response, call);
  });
}

void Host::Serve(const v1::ForkWorldRequest& request,
                 v1::ForkWorldResponse& response, const Call& call) {
  Mailbox::Job job = kCopying;
  job.run = [this, &request, &response, call](LiveWorld& world) {
    const auto source = world.StateAt(request.save());
    absl::Status status = directory_.Check(Birth::Of(request));
    status.Update(source.status());
    if (!status.ok()) return call.finish(status);
    auto copy = std::make_unique<scene::Simulation>(**source);
    copy->KeepJournal(false);
    copy->set_profile({});
    directory_.Add(Birth::Of(request), {std::move(copy), world.start()},
                   response.mutable_world(), call.finish);
  };
  directory_.Post({"world", request.world(), request.epoch()}, request, call,
                  std::move(job));
}

template <typename Request, typename Response>
void Host::PostDownload(const Request& request,
                        std::vector<Response>& responses, const Call& call,
                        std::string (*write)(const scene::Simulation&)) {
  PostTo(request, call, {.cost = Mailbox::Cost::kGrowsWithWorld},
         [&, write](LiveWorld& world) {
           const auto source = world.StateAt(request.save());
           if (!source.ok()) return source.status();
           PHYSD_RETURN_IF_ERROR(services_.CheckMemory());
           const std::string bytes = write(**source);
           for (std::string_view rest = bytes; !rest.empty();)
             TakePart(rest, *responses.emplace_back().mutable_part());
           return absl::OkStatus();
         });
}

void Host::Serve(const v1::SnapshotWorldRequest& request,
                 std::vector<v1::SnapshotWorldResponse>& responses,
                 const Call& call) {
  PostDownload(request, responses, call, scene::WriteSnapshot);
}

void Host::Serve(const v1::ExportSceneRequest& request,
                 std::vector<v1::ExportSceneResponse>& responses,
                 const Call& call) {
  PostDownload(request, responses, call, scene::ExportScene);
}

absl::StatusOr<std::shared_ptr<Feed>> Host::Stream(
    const v1::RecordWorldRequest& request, FeedWriter& writer) {
  PHYSD_RETURN_IF_ERROR(scene::RefuseUnknownFields(request));
  const auto mailbox = directory_.Find({"world", request.world()});
  if (!mailbox.ok()) return mailbox.status();
  absl::StatusOr<std::shared_ptr<Feed>> feed = NewFeed(writer);
  if (!feed.ok()) return feed;
  (*mailbox)->Post(
      {.cost = Mailbox::Cost::kGrowsWithWorld,
       .run = [seat = SeatFor(*mailbox, **feed)](LiveWorld& world) {
         world.open().ok() ? world.Record(seat)
                           : seat->feed().End(world.open());
       }});
  return feed;
}

}  // namespace physd::runtime
