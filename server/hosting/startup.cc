#include "server/hosting/startup.h"

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/names.h"
#include "server/durability/recovery.h"
#include "server/durability/storage/database.h"
#include "server/durability/storage/stored.pb.h"
#include "server/durability/stored_items.h"
#include "server/hosting/hosted_world.h"
#include "server/hosting/mailbox.h"
#include "server/hosting/world_options.h"
#include "server/scheduling/clock.h"

namespace physd::server {
namespace {

// A name that damage has changed must not keep the other worlds from starting.
absl::Status CheckShardOfStored(const Services& services,
                                const std::string& name) {
  if (CheckWorldName(name, services.shard).ok()) return absl::OkStatus();
  const absl::StatusOr<storage::Items> items = services.store->Read(name);
  if (!items.ok() || !items->contains(kStatusKey)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("it holds the world ", Quote(name),
                   ", which does not go with this --shard"));
}

// Left in the store, it would come back from a later crash as it was long ago.
void EraseTransient(const Services& services, const std::string& name) {
  EraseStored(
      *services.store, name, [&services, name](const absl::Status& status) {
        if (!status.ok())
          services.Log(name, absl::StrCat("its copy stays in the data folder: ",
                                          status.message()));
      });
}

std::shared_ptr<Mailbox> Rebuild(Services& services, const std::string& name,
                                 Recovered& recovered) {
  const storage::Status& stored = recovered.status;
  auto world = std::make_unique<HostedWorld>(
      WorldOptions{.name = name,
                   .paused = stored.paused() || stored.recover_paused(),
                   .lease = Seconds(stored.lease_seconds()),
                   .durable = !stored.transient(),
                   .recover_paused = stored.recover_paused(),
                   .pause_on_lapse = stored.pause_on_lapse(),
                   .ownership = OwnershipIn(stored)},
      std::move(recovered.contents), services);
  world->BeginRecovered(recovered);
  return std::make_shared<Mailbox>(std::move(world), services.lanes);
}

}  // namespace

// No clock, lease or request id's window starts until all are back, since no
// client can call before.
absl::Status RecoverWorlds(Services& services, Registry& registry,
                           Lifecycle& lifecycle) {
  if (services.store == nullptr) return absl::OkStatus();
  const absl::StatusOr<std::vector<std::string>> names =
      services.store->ListWorlds();
  if (!names.ok()) return names.status();
  for (const std::string& name : *names)
    PHYSD_RETURN_IF_ERROR(CheckShardOfStored(services, name));
  std::map<std::string, absl::StatusOr<Recovered>> worlds;
  for (const std::string& name : *names) worlds[name] = Recover(services, name);
  for (const auto& [name, world] : worlds) {
    if (world.ok() && world->status.transient()) EraseTransient(services, name);
  }
  services.store->Flush();
  for (auto& [name, world] : worlds) {
    if (world.ok()) {
      lifecycle.Open(Rebuild(services, name, *world));
      continue;
    }
    const std::string problem =
        absl::StrCat("cannot be recovered: ", world.status().message());
    services.Log(name, problem);
    registry.MarkDamaged(name, absl::DataLossError("the world " + problem));
  }
  return absl::OkStatus();
}

}  // namespace physd::server
