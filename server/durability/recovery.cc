#include "server/durability/recovery.h"

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/message.h"
#include "physd/v1/world_service.pb.h"
#include "server/base/errors.h"
#include "server/base/limits.h"
#include "server/durability/replay.h"
#include "server/durability/storage/database.h"
#include "server/durability/stored_items.h"
#include "server/formats/saves.h"
#include "server/formats/snapshot.h"
#include "server/scheduling/clock.h"
#include "server/sim/simulation.h"

namespace physd::server {

namespace {

absl::Status MissingItem(const std::string& key) {
  return absl::DataLossError(absl::StrCat("the item ", key, " is missing"));
}

absl::Status ReadItem(const storage::Items& items, const std::string& key,
                      google::protobuf::Message& message) {
  const auto item = items.find(key);
  if (item != items.end() && message.ParseFromString(item->second))
    return absl::OkStatus();
  return MissingItem(key);
}

// What is stored comes back, even into a daemon that has less memory now.
absl::StatusOr<Restored> ReadStored(const Services& services,
                                    std::string_view snapshot,
                                    v1::CreateWorldResponse& loaded) {
  auto restored =
      ReadOwnSnapshot(snapshot, loaded, {services.shapes, Limits::Widest()});
  if (restored.ok()) restored->simulation->model().set_limits(services.limits);
  return restored;
}

absl::Status ReadSaves(const Services& services, const storage::Items& items,
                       Recovered& world) {
  Saves& saves = world.contents.saves;
  for (auto item = items.lower_bound(kSavePrefix);
       item != items.end() && item->first.starts_with(kSavePrefix); ++item) {
    v1::CreateWorldResponse loaded;
    const auto save = ReadStored(services, item->second, loaded);
    if (!save.ok()) return save.status();
    PHYSD_RETURN_IF_ERROR(saves.Put(item->first.substr(sizeof kSavePrefix - 1),
                                    *save->simulation));
  }
  if (world.status.has_save_names_checksum() &&
      world.status.save_names_checksum() != saves.NamesChecksum())
    return MissingItem("of a save");
  world.status.set_save_names_checksum(saves.NamesChecksum());
  return absl::OkStatus();
}

absl::Status ReplayJournal(Services& services, const storage::Items& items,
                           uint64_t first, const Replay::Origin& origin,
                           Recovered& world) {
  Simulation& simulation = *world.contents.simulation;
  world.replayed = first < world.status.next_entry() ||
                   simulation.world().tick() < world.status.tick();
  Replay replay(services, simulation, world.contents.requests, origin);
  for (uint64_t number = first; number < world.status.next_entry(); ++number) {
    storage::Entry entry;
    PHYSD_RETURN_IF_ERROR(ReadItem(items, JournalKey(number), entry));
    replay.Apply(entry);
  }
  replay.StepUntil(world.status.tick());
  world.problem = replay.problem();
  world.journal_continues =
      origin.same_engine && origin.has_steps && world.problem.empty();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Recovered> Recover(Services& services, const std::string& name) {
  absl::StatusOr<storage::Items> items = services.store->Read(name);
  if (!items.ok()) return items.status();
  Recovered world;
  PHYSD_RETURN_IF_ERROR(ReadItem(*items, kStatusKey, world.status));
  storage::Checkpoint checkpoint;
  std::string& checkpoint_item = (*items)[kCheckpointKey];
  const auto snapshot = SplitCheckpoint(checkpoint_item, checkpoint);
  if (!snapshot) return MissingItem(kCheckpointKey);
  if (!items->contains(kStartKey)) return MissingItem(kStartKey);

  v1::CreateWorldResponse loaded;
  auto restored = ReadStored(services, *snapshot, loaded);
  if (!restored.ok()) return restored.status();
  for (const std::string& warning : loaded.warnings())
    services.Log(name, warning);
  world.contents = {std::move(restored->simulation),
                    InitialState(items->at(kStartKey), *services.shapes)};
  world.contents.requests.Load(checkpoint, Clock::now());
  PHYSD_RETURN_IF_ERROR(ReadSaves(services, *items, world));
  PHYSD_RETURN_IF_ERROR(
      ReplayJournal(services, *items, checkpoint.next_entry(),
                    {restored->exact, checkpoint.journal_has_steps()}, world));
  if (!world.problem.empty())
    world.kept_checkpoint = std::move(checkpoint_item);
  return world;
}

}  // namespace physd::server
