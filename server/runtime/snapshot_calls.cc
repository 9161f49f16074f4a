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

}  // namespace

void Host::Serve(const v1::SaveWorldRequest& request,
                 v1::SaveWorldResponse& response, const Call& call) {
  PostTo(request, call, kCopying, [&](LiveWorld& world) {
    const scene::Simulation& present = **world.StateAt("");
    response.set_tick(present.world().tick());
    return world.saves().Put(request.save(), present);
  });
}

void Host::Serve(const v1::DeleteSaveRequest& request,
                 v1::DeleteSaveResponse& /*response*/, const Call& call) {
  PostTo(request, call, kCopying, [&](LiveWorld& world) {
    return world.saves().Delete(request.save());
  });
}

absl::Status Host::Restore(LiveWorld& world,
                           const v1::RestoreWorldRequest& request,
                           v1::RestoreWorldResponse& response) {
  if (request.has_snapshot()) {
    v1::CreateWorldResponse loaded;
    const auto restored =
        scene::ReadSnapshot(request.snapshot(), loaded, shapes_);
    PHYSD_RETURN_IF_ERROR(scene::InField("snapshot", restored.status()));
    world.Restore([&](scene::Simulation& present) {
      present = std::move(*restored->simulation);
    });
    *response.mutable_warnings() = loaded.warnings();
  } else {
    if (!request.has_save())
      return absl::InvalidArgumentError("save: it or snapshot is required");
    const auto save = world.saves().Find(request.save());
    if (!save.ok()) return save.status();
    world.Restore([&](scene::Simulation& present) { present = **save; });
  }
  world.Describe(response.mutable_world());
  return absl::OkStatus();
}

void Host::Serve(const v1::RestoreWorldRequest& request,
                 v1::RestoreWorldResponse& response, const Call& call) {
  Mailbox::Job job = kCopying;
  if (CostOf(request) == Mailbox::Cost::kLarge)
    job.cost = Mailbox::Cost::kLarge;
  PostTo(request, call, job,
         [&](LiveWorld& world) { return Restore(world, request, response); });
}

absl::Status Host::Fork(LiveWorld& world, const v1::ForkWorldRequest& request,
                        v1::ForkWorldResponse& response) {
  const Birth birth = {request.name(), request.paused(),
                       request.lease_seconds()};
  PHYSD_RETURN_IF_ERROR(directory_.Check(birth));
  const auto source = world.StateAt(request.save());
  if (!source.ok()) return source.status();
  auto copy = std::make_unique<scene::Simulation>(**source);
  copy->KeepJournal(false);
  copy->set_profile({});
  return directory_.Add(birth, std::move(copy), response.mutable_world());
}

void Host::Serve(const v1::ForkWorldRequest& request,
                 v1::ForkWorldResponse& response, const Call& call) {
  PostTo(request, call, kCopying,
         [&](LiveWorld& world) { return Fork(world, request, response); });
}

template <typename Request, typename Response>
void Host::PostDownload(const Request& request,
                        std::vector<Response>& responses, const Call& call,
                        std::string (*write)(const scene::Simulation&)) {
  PostTo(request, call, {.cost = Mailbox::Cost::kGrowsWithWorld},
         [&, write](LiveWorld& world) {
           const auto source = world.StateAt(request.save());
           if (!source.ok()) return source.status();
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
  std::shared_ptr<Feed> feed = NewFeed(writer);
  (*mailbox)->Post({.cost = Mailbox::Cost::kGrowsWithWorld,
                    .run = [seat = SeatFor(*mailbox, *feed)](LiveWorld& world) {
                      world.open().ok() ? world.Record(seat)
                                        : seat->feed().End(world.open());
                    }});
  return feed;
}

}  // namespace physd::runtime
