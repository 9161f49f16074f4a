#include "server/runtime/recovery.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/runtime/keeper.h"
#include "server/scene/errors.h"
#include "server/scene/snapshot.h"

namespace physd::runtime {

namespace {

absl::Status ReadItem(const storage::Items& items, const std::string& key,
                      google::protobuf::Message& message) {
  const auto item = items.find(key);
  if (item != items.end() && message.ParseFromString(item->second))
    return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("the item ", key, " is missing"));
}

void StepUntil(uint64_t tick, scene::Simulation& simulation,
               Executor& executor) {
  while (simulation.world().tick() < tick) {
    const uint64_t idle =
        std::min(simulation.IdleTicks(), tick - simulation.world().tick());
    if (idle == 0 || !simulation.model().SkipTicks(idle).ok())
      simulation.Step(&executor).IgnoreError();
    simulation.model().TakeChanges();
  }
}

// Another revision of the engine may have come to a state that refuses a batch.
absl::Status Replay(Services& services, const std::string& name,
                    const storage::Items& items, uint64_t first,
                    Recovered& world) {
  scene::Simulation& simulation = *world.contents.simulation;
  world.replayed = first < world.status.next_entry() ||
                   simulation.world().tick() < world.status.tick();
  simulation.model().set_limits(scene::Limits::Widest());
  for (uint64_t number = first; number < world.status.next_entry(); ++number) {
    storage::Entry entry;
    PHYSD_RETURN_IF_ERROR(ReadItem(items, JournalKey(number), entry));
    v1::ApplyCommandsRequest request;
    request.ParseFromString(entry.request());
    StepUntil(entry.tick(), simulation, services.lanes.background);
    v1::ApplyCommandsResponse response;
    const absl::Status status = simulation.Apply(request, response);
    if (status.ok()) {
      world.contents.receipts.Remember(request, response, Clock::now());
    } else {
      services.log(absl::StrCat("world ", name, ": a batch of tick ",
                                entry.tick(),
                                " no longer applies: ", status.message()));
    }
  }
  StepUntil(world.status.tick(), simulation, services.lanes.background);
  simulation.model().TakeChanges();
  simulation.model().set_limits(services.limits);
  simulation.set_profile({});
  return absl::OkStatus();
}

absl::Status ReadSaves(const Services& services, const storage::Items& items,
                       Saves& saves) {
  for (auto item = items.lower_bound(kSavePrefix);
       item != items.end() && item->first.starts_with(kSavePrefix); ++item) {
    v1::CreateWorldResponse loaded;
    const auto save =
        scene::ReadOwnSnapshot(item->second, loaded, services.context());
    if (!save.ok()) return save.status();
    PHYSD_RETURN_IF_ERROR(
        saves.Put(item->first.substr(sizeof kSavePrefix - 1), **save));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Recovered> Recover(Services& services, const std::string& name) {
  const absl::StatusOr<storage::Items> items = services.store->Read(name);
  if (!items.ok()) return items.status();
  Recovered world;
  storage::Checkpoint checkpoint;
  PHYSD_RETURN_IF_ERROR(ReadItem(*items, kStatusKey, world.status));
  PHYSD_RETURN_IF_ERROR(ReadItem(*items, kCheckpointKey, checkpoint));
  if (!items->contains(kStartKey))
    return absl::DataLossError("the item start is missing");

  v1::CreateWorldResponse loaded;
  auto simulation =
      scene::ReadOwnSnapshot(checkpoint.snapshot(), loaded, services.context());
  if (!simulation.ok()) return simulation.status();
  for (const std::string& warning : loaded.warnings())
    services.log(absl::StrCat("world ", name, ": ", warning));
  world.contents = {*std::move(simulation),
                    scene::Start(items->at(kStartKey), *services.shapes)};
  world.contents.receipts.Load(checkpoint, Clock::now());
  PHYSD_RETURN_IF_ERROR(ReadSaves(services, *items, world.contents.saves));
  PHYSD_RETURN_IF_ERROR(
      Replay(services, name, *items, checkpoint.next_entry(), world));
  return world;
}

}  // namespace physd::runtime
