// The calls of Host that save, restore, copy and record worlds.
#include <algorithm>
#include <utility>

#include "server/base/errors.h"
#include "server/codec/field_paths.h"
#include "server/formats/scene_writer.h"
#include "server/formats/snapshot.h"
#include "server/frames/frame_length.h"
#include "server/service/host.h"
#include "server/service/watching.h"
#include "server/sim/footprint.h"
#include "server/sim/scene_loader.h"

namespace physd::server {

namespace {

const Mailbox::Job kCopying = {.ordered = true,
                               .renews_lease = true,
                               .cost = Mailbox::Cost::kGrowsWithWorld};

absl::StatusOr<std::unique_ptr<server::Simulation>> LoadSource(
    const HostedWorld& world, const v1::RestoreWorldRequest& request,
    v1::CreateWorldResponse& loaded, const server::Context& context) {
  if (request.start()) return world.start().Load(loaded, context);
  if (request.has_scene()) {
    auto simulation = server::LoadScene(request.scene(), loaded, context);
    PHYSD_RETURN_IF_ERROR(server::InField("scene", simulation.status()));
    return simulation;
  }
  if (!request.has_snapshot())
    return absl::InvalidArgumentError(
        "save: it, snapshot, start or scene is required");
  auto restored = server::ReadSnapshot(request.snapshot(), loaded, context);
  PHYSD_RETURN_IF_ERROR(server::InField("snapshot", restored.status()));
  return std::move(restored->simulation);
}

struct Download {
  std::string bytes;
  server::Reservation memory;
};

absl::StatusOr<Download> WriteToSend(const server::Simulation& simulation,
                                     bool as_snapshot) {
  const size_t length = as_snapshot
                            ? server::SnapshotLength(simulation)
                            : server::WholeWorldLength(simulation.model()) +
                                  simulation.ScriptBytes();
  auto memory = server::ReserveToSend("world", length, simulation.model());
  if (!memory.ok()) return memory.status();
  auto bytes = as_snapshot ? server::WriteSnapshot(simulation)
                           : server::ExportScene(simulation);
  if (!bytes.ok()) return bytes.status();
  return Download{*std::move(bytes), *std::move(memory)};
}

}  // namespace

void Host::Handle(const v1::SaveWorldRequest& request,
                  v1::SaveWorldResponse& response, const Call& call) {
  PostTo(request, call, kCopying, [&](HostedWorld& world) {
    response.set_tick(world.simulation().world().tick());
    return world.Save(request.save());
  });
}

void Host::Handle(const v1::DeleteSaveRequest& request,
                  v1::DeleteSaveResponse& /*response*/, const Call& call) {
  PostTo(request, call, kCopying,
         [&](HostedWorld& world) { return world.DeleteSave(request.save()); });
}

absl::Status Host::Restore(HostedWorld& world,
                           const v1::RestoreWorldRequest& request,
                           v1::RestoreWorldResponse& response,
                           const Call& call) {
  if (request.has_save()) {
    const auto save = world.saves().Find(request.save());
    if (!save.ok()) return save.status();
    // Assigning reuses the world's memory.
    const size_t bytes = server::BytesOf((*save)->world());
    const size_t reused = server::BytesOf(world.simulation().world());
    const auto memory = services_.limits.Reserve(
        "save", bytes - std::min(bytes, reused), reused);
    if (!memory.ok()) return memory.status();
    PHYSD_RETURN_IF_ERROR(world.Restore(
        **save, [&](server::Simulation& present) { present = **save; }));
  } else {
    v1::CreateWorldResponse loaded;
    const auto source =
        LoadSource(world, request, loaded, services_.context(call.cancelled));
    if (!source.ok()) return source.status();
    PHYSD_RETURN_IF_ERROR(world.Restore(
        **source,
        [&](server::Simulation& present) { present = std::move(**source); }));
    services_.memory.NoteFreed();
    if (request.has_scene())
      world.set_start({request.scene().SerializeAsString(), *services_.shapes});
    *response.mutable_warnings() = loaded.warnings();
  }
  world.Describe(response.mutable_world());
  return absl::OkStatus();
}

void Host::Handle(const v1::RestoreWorldRequest& request,
                  v1::RestoreWorldResponse& response, const Call& call) {
  Mailbox::Job job = kCopying;
  if (!request.has_save()) job.cost = Mailbox::Cost::kLarge;
  PostTo(request, call, job, [&, call](HostedWorld& world) {
    return Restore(world, request, response, call);
  });
}

absl::Status Host::Fork(HostedWorld& world, const v1::ForkWorldRequest& request,
                        v1::ForkWorldResponse& response, const Call& call) {
  const auto source = world.StateAt(request.save());
  PHYSD_RETURN_IF_ERROR(directory_.Check(WorldOptions::Of(request)));
  if (!source.ok()) return source.status();
  auto memory =
      services_.limits.Reserve("world", server::BytesToCopy(**source));
  if (!memory.ok()) return memory.status();
  auto copy = std::make_unique<server::Simulation>(**source);
  memory->reset();

  copy->set_profile({});
  directory_.Add(WorldOptions::Of(request), {std::move(copy), world.start()},
                 response.mutable_world(), call.finish);
  return absl::OkStatus();
}

// It does not write to its source, and so does not renew that one's lease.
void Host::Handle(const v1::ForkWorldRequest& request,
                  v1::ForkWorldResponse& response, const Call& call) {
  directory_.Post(
      {"world", request.world(), request.epoch()}, request, call,
      {.ordered = true,
       .cost = Mailbox::Cost::kGrowsWithWorld,
       .run = [this, &request, &response, call](HostedWorld& world) {
         const absl::Status status = Fork(world, request, response, call);
         if (!status.ok()) call.finish(status);
       }});
}

template <typename Request, typename Response>
void Host::PostDownload(const Request& request,
                        std::vector<Response>& responses, const Call& call,
                        bool as_snapshot) {
  PostTo(request, call, {.cost = Mailbox::Cost::kGrowsWithWorld},
         [&, as_snapshot](HostedWorld& world) {
           const auto source = world.StateAt(request.save());
           if (!source.ok()) return source.status();
           const auto file = WriteToSend(**source, as_snapshot);
           if (!file.ok()) return file.status();
           for (std::string_view rest = file->bytes; !rest.empty();)
             TakePart(rest, *responses.emplace_back().mutable_part());
           return absl::OkStatus();
         });
}

void Host::Handle(const v1::SnapshotWorldRequest& request,
                  std::vector<v1::SnapshotWorldResponse>& responses,
                  const Call& call) {
  PostDownload(request, responses, call, /*as_snapshot=*/true);
}

void Host::Handle(const v1::ExportSceneRequest& request,
                  std::vector<v1::ExportSceneResponse>& responses,
                  const Call& call) {
  PostDownload(request, responses, call, /*as_snapshot=*/false);
}

absl::StatusOr<std::shared_ptr<Outbox>> Host::Stream(
    const v1::RecordWorldRequest& request, StreamWriter& writer) {
  PHYSD_RETURN_IF_ERROR(server::RefuseUnknownFields(request));
  const auto mailbox = directory_.Find({"world", request.world()});
  if (!mailbox.ok()) return mailbox.status();
  absl::StatusOr<std::shared_ptr<Outbox>> outbox = NewOutbox(writer);
  if (!outbox.ok()) return outbox;
  (*mailbox)->Post(
      {.cost = Mailbox::Cost::kGrowsWithWorld,
       .run = [seat = SeatFor(*mailbox, **outbox)](HostedWorld& world) {
         world.open().ok() ? world.Record(seat)
                           : seat->outbox().End(world.open());
       }});
  directory_.EndAtClose(*outbox);
  return outbox;
}

}  // namespace physd::server
