// The methods of Registry by which worlds come and go.
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/durability/names.h"
#include "server/durability/stored_items.h"
#include "server/hosting/registry.h"

namespace physd::server {

absl::Status Registry::CheckOwnName(const std::string& name) const {
  const std::string prefix = ShardPrefix(services_.shard);
  if (name.starts_with(prefix)) return CheckName(name.substr(prefix.size()));
  PHYSD_RETURN_IF_ERROR(CheckShard(name, services_.shard));
  return absl::InvalidArgumentError(absl::StrCat(
      "must start with ", server::Quote(prefix), ", the daemon's shard"));
}

absl::Status Registry::CheckVacant(const std::string& name) const {
  if (closed_) return Stopping();
  if (!worlds_.contains(name) && !reserved_.contains(name))
    return absl::OkStatus();
  return absl::AlreadyExistsError(
      absl::StrCat("name: there is already a world ", server::Quote(name)));
}

absl::Status Registry::CheckCount() const {
  if (services_.metrics.draining.Value() > 0)
    return absl::ResourceExhaustedError(
        "the daemon is draining, and takes no new world");
  return server::CheckLimit("the daemon",
                            std::ssize(worlds_) + std::ssize(reserved_) + 1,
                            services_.capacity.worlds, "worlds");
}

absl::Status Registry::CheckRoom() const {
  PHYSD_RETURN_IF_ERROR(services_.memory.CheckRoom());
  const std::lock_guard lock(mutex_);
  PHYSD_RETURN_IF_ERROR(CheckCount());
  return services_.CheckLoad();
}

absl::Status Registry::Check(const WorldOptions& birth) const {
  PHYSD_RETURN_IF_ERROR(server::AtField("name", CheckOwnName(birth.name)));
  if (birth.lease_seconds != 0 &&
      !(birth.lease_seconds >= 0.1 && birth.lease_seconds <= 1e6)) {
    return absl::InvalidArgumentError(
        absl::StrCat("lease_seconds: must be from 0.1 to 1000000, but is ",
                     birth.lease_seconds));
  }
  if (birth.recover_paused && !birth.durable)
    return absl::InvalidArgumentError(
        "recover_paused: is only for a durable world");
  if (birth.durable && services_.store == nullptr)
    return absl::FailedPreconditionError(
        "durable: the daemon has no --data-dir");
  {
    const std::lock_guard lock(mutex_);
    PHYSD_RETURN_IF_ERROR(CheckVacant(birth.name));
  }
  // What deleted worlds have freed is still resident.
  if (!services_.memory.CheckRoom().ok()) services_.memory.Trim();
  return CheckRoom();
}

void Registry::Add(const WorldOptions& birth, Contents contents,
                   v1::World* status, Done done) {
  std::unique_lock lock(mutex_);
  absl::Status vacant = CheckVacant(birth.name);
  vacant.Update(CheckCount());
  if (vacant.ok())
    reserved_[birth.name] =
        absl::NotFoundError("the world is still being created");
  lock.unlock();
  if (!vacant.ok()) return done(vacant);

  auto owned = std::make_unique<HostedWorld>(
      birth.name, Seconds(birth.lease_seconds), std::move(contents), services_);
  HostedWorld& world = *owned;
  world.SetPaused(birth.paused);
  const absl::Status kept = birth.durable
                                ? world.BeginKeeping(birth.recover_paused)
                                : absl::OkStatus();
  world.Describe(status);
  const auto mailbox =
      std::make_shared<Mailbox>(std::move(owned), services_.lanes);
  world.Acknowledge(kept, [this, name = birth.name, mailbox,
                           done = std::move(done)](const absl::Status& stored) {
    const bool opened = Open(name, stored.ok() ? mailbox : nullptr);
    // A world that is not durable has come too late to be stored.
    done(opened || mailbox->durable() || !stored.ok() ? stored : Stopping());
  });
}

// With no mailbox, it only frees the name.
bool Registry::Open(const std::string& name,
                    const std::shared_ptr<Mailbox>& mailbox) {
  const std::lock_guard lock(mutex_);
  reserved_.erase(name);
  if (mailbox == nullptr || closed_) return false;
  mailbox->lease().Renew();
  mailbox->Start();
  worlds_.emplace(name, mailbox);
  services_.metrics.worlds.Increment();
  if (mailbox->lease().exists()) WatchLease(name, mailbox);
  return true;
}

void Registry::Reopen(const std::string& name,
                      absl::StatusOr<Recovered> recovered) {
  if (!recovered.ok()) {
    const std::string problem =
        absl::StrCat("cannot be recovered: ", recovered.status().message());
    services_.log(absl::StrCat("world ", name, ": ", problem));
    services_.metrics.damaged_worlds.Increment();
    const std::lock_guard lock(mutex_);
    reserved_[name] = absl::DataLossError("the world " + problem);
    return;
  }
  const Seconds lease(recovered->status.lease_seconds());
  auto world = std::make_unique<HostedWorld>(
      name, lease, std::move(recovered->contents), services_);
  world->ResumeFrom(*std::move(recovered));
  Open(name, std::make_shared<Mailbox>(std::move(world), services_.lanes));
}

// A name that damage has changed must not keep the other worlds from starting.
absl::Status Registry::CheckShardOfStored(const std::string& name) const {
  if (CheckOwnName(name).ok()) return absl::OkStatus();
  const absl::StatusOr<storage::Items> items = services_.store->Read(name);
  if (!items.ok() || !items->contains(kStatusKey)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("it holds the world ", server::Quote(name),
                   ", which does not go with this --shard"));
}

// Left in the store, it would come back from a later crash as it was long ago.
void Registry::EraseTransient(const std::string& name) {
  services_.store->Submit(
      {std::make_shared<storage::Store::Chain>(), storage::Edit::Deletion(name),
       [this, name](const absl::Status& status) {
         if (status.ok()) return;
         services_.log(absl::StrCat(
             "world ", name,
             ": its copy stays in the data folder: ", status.message()));
       }});
}

// No clock, lease or request id's window starts until all are back, since no
// client can call before.
absl::Status Registry::RecoverAll() {
  if (services_.store == nullptr) return absl::OkStatus();
  const absl::StatusOr<std::vector<std::string>> names =
      services_.store->ListWorlds();
  if (!names.ok()) return names.status();
  for (const std::string& name : *names)
    PHYSD_RETURN_IF_ERROR(CheckShardOfStored(name));
  std::map<std::string, absl::StatusOr<Recovered>> worlds;
  for (const std::string& name : *names)
    worlds[name] = Recover(services_, name);
  for (const auto& [name, world] : worlds) {
    if (world.ok() && world->status.transient()) EraseTransient(name);
  }
  services_.store->Flush();
  for (auto& [name, world] : worlds) Reopen(name, std::move(world));
  return absl::OkStatus();
}

void Registry::WatchLease(const std::string& name,
                          const std::shared_ptr<Mailbox>& mailbox) {
  const Time end = mailbox->lease().end();
  services_.lanes.prompt.Run(
      end, end, [this, name, weak = std::weak_ptr(mailbox)] {
        const std::shared_ptr<Mailbox> leased = weak.lock();
        if (leased == nullptr) return;
        if (leased->lease().end() > Clock::now())
          return WatchLease(name, leased);
        Delete({"name", name, leased->epoch()},
               [this, name, leased](const absl::Status& status) {
                 if (status.ok())
                   return services_.log(absl::StrCat(
                       "world ", name, ": deleted, since its lease ran out"));
                 // It was restored just now, or the disk has failed.
                 if (absl::IsNotFound(status) || closed_) return;
                 leased->lease().Renew();
                 WatchLease(name, leased);
               });
      });
}

// It goes as a read, so that it cuts short a call's steps. A durable world
// keeps its name until it has gone from the disk.
void Registry::Delete(const Address& address, Done done) {
  const auto mailbox = Find(address);
  if (absl::IsDataLoss(mailbox.status()))
    return DeleteDamaged(address.name, std::move(done));
  if (!mailbox.ok()) return done(mailbox.status());
  if (!(*mailbox)->durable())
    return Remove(address.name, *mailbox, std::move(done));
  (*mailbox)->Post({.run = [this, name = address.name, mailbox = *mailbox,
                            done = std::move(done)](HostedWorld& world) {
    world.keeper().Delete(
        [this, name, mailbox, done](const absl::Status& status) {
          status.ok() ? Remove(name, mailbox, done) : done(status);
        });
  }});
}

void Registry::Remove(const std::string& name,
                      const std::shared_ptr<Mailbox>& mailbox, Done done) {
  std::unique_lock lock(mutex_);
  const auto entry = worlds_.find(name);
  const bool present = entry != worlds_.end() && entry->second == mailbox;
  if (present) worlds_.erase(entry);
  lock.unlock();
  if (!present) return done(closed_ ? Stopping() : NoWorld("name", name));
  services_.metrics.worlds.Decrement();
  mailbox->Post({.cost = Mailbox::Cost::kGrowsWithWorld,
                 .run = [gone = NoWorld("name", name),
                         done = std::move(done)](HostedWorld& world) {
                   world.Close(gone).IgnoreError();
                   world.TakeCensus();
                   done(absl::OkStatus());
                 }});
}

// The lock keeps a second deletion from coming after a new world of the name.
void Registry::DeleteDamaged(const std::string& name, Done done) {
  std::unique_lock lock(mutex_);
  const auto entry = reserved_.find(name);
  if (entry == reserved_.end() || !absl::IsDataLoss(entry->second)) {
    lock.unlock();
    return done(NoWorld("name", name));
  }
  const absl::Status damage = std::exchange(
      entry->second, absl::NotFoundError("the world is being deleted"));
  services_.store->Submit(
      {std::make_shared<storage::Store::Chain>(), storage::Edit::Deletion(name),
       [this, name, damage,
        done = std::move(done)](const absl::Status& status) {
         if (status.ok()) {
           Open(name, nullptr);
           services_.metrics.damaged_worlds.Decrement();
         } else {
           const std::lock_guard relock(mutex_);
           reserved_[name] = damage;
         }
         done(status);
       }});
}

}  // namespace physd::server
