#include "server/hosting/lifecycle.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/names.h"
#include "server/durability/stored_items.h"
#include "server/hosting/hosted_world.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/work_class.h"

namespace physd::server {

absl::Status Lifecycle::CheckRoom() const {
  PHYSD_RETURN_IF_ERROR(services_.memory.CheckRoom());
  return services_.admission.CheckWorld();
}

absl::Status Lifecycle::Check(const WorldOptions& options) const {
  PHYSD_RETURN_IF_ERROR(
      AtField("name", CheckWorldName(options.name, services_.shard)));
  const double lease = options.lease.count();
  if (lease != 0 && !(lease >= 0.1 && lease <= 1e6))
    return InvalidField("lease_seconds", "must be from 0.1 to 1000000, but is ",
                        lease);
  if (options.pause_on_lapse && lease == 0)
    return InvalidField("pause_on_lapse", "needs lease_seconds");
  if (options.recover_paused && !options.durable)
    return InvalidField("recover_paused", "is only for a durable world");
  if (options.durable && services_.store == nullptr)
    return AtField("durable", absl::FailedPreconditionError(
                                  "the daemon has no --data-dir"));
  PHYSD_RETURN_IF_ERROR(registry_.CheckVacant(options.name));
  // What deleted worlds have freed is still resident.
  if (!services_.memory.CheckRoom().ok()) services_.memory.Trim();
  return CheckRoom();
}

void Lifecycle::Create(const WorldOptions& options, Contents contents,
                       v1::World* description, Done done) {
  if (const absl::Status reserved = registry_.Reserve(options.name);
      !reserved.ok())
    return done(reserved);
  auto owned =
      std::make_unique<HostedWorld>(options, std::move(contents), services_);
  HostedWorld& world = *owned;
  const absl::Status begun = world.BeginNew();
  const auto mailbox =
      std::make_shared<Mailbox>(std::move(owned), services_.lanes);
  mailbox->summary().Describe(description);
  // Once it is open, the world is no longer this thread's.
  world.journal().Acknowledge(begun, [this, mailbox, done = std::move(done)](
                                         const absl::Status& stored) {
    if (!stored.ok()) {
      registry_.Release(mailbox->options().name);
      return done(stored);
    }
    // A world that is not durable has come too late to be stored.
    done(Open(mailbox) || mailbox->options().durable ? stored : Stopping());
  });
}

bool Lifecycle::Open(const std::shared_ptr<Mailbox>& mailbox) {
  mailbox->lease()->Renew();
  if (!registry_.Add(mailbox)) return false;
  if (mailbox->lease()->exists()) WatchLease(mailbox);
  return true;
}

void Lifecycle::WatchLease(const std::shared_ptr<Mailbox>& mailbox) {
  const Time end = mailbox->lease()->end();
  services_.lanes[Lane::kRealTime].Run(
      end, end, [this, weak = std::weak_ptr(mailbox)] {
        const std::shared_ptr<Mailbox> leased = weak.lock();
        if (leased == nullptr) return;
        leased->lease()->end() > Clock::now() ? WatchLease(leased)
                                              : ExpireLease(leased);
      });
}

// A write may come before the job's turn. The lease is watched on, for when the
// world is resumed.
void Lifecycle::PauseLapsed(const std::shared_ptr<Mailbox>& mailbox) {
  mailbox->Post(
      {.activity = Activity::kStep}, [this, mailbox](HostedWorld& world) {
        if (world.open().ok() && mailbox->lease()->end() <= Clock::now()) {
          world.PauseOnLapse();
          world.Acknowledge(absl::OkStatus(),
                            [](const absl::Status& /*stored*/) {});
        }
        if (mailbox->lease()->end() <= Clock::now()) mailbox->lease()->Renew();
        WatchLease(mailbox);
      });
}

void Lifecycle::ExpireLease(const std::shared_ptr<Mailbox>& mailbox) {
  if (mailbox->options().pause_on_lapse) return PauseLapsed(mailbox);
  const std::string& name = mailbox->options().name;
  Delete({"name", name, mailbox->summary().epoch()},
         [this, mailbox](const absl::Status& status) {
           if (status.ok())
             return services_.Log(mailbox->options().name,
                                  "deleted, since its lease ran out");
           if (absl::IsNotFound(status) || registry_.closed()) return;
           // It was restored just now, or the disk has failed.
           mailbox->lease()->Renew();
           WatchLease(mailbox);
         });
}

// It goes as a read, so that it cuts short a call's steps. A durable world
// keeps its name until it has gone from the disk.
void Lifecycle::Delete(const Address& address, Done done) {
  const auto found = registry_.Find(address);
  if (absl::IsDataLoss(found.status()))
    return DeleteDamaged(address.name, std::move(done));
  if (!found.ok()) return done(found.status());
  const std::shared_ptr<Mailbox>& mailbox = *found;
  if (!mailbox->options().durable) return Remove(mailbox, std::move(done));
  mailbox->Post({.activity = Activity::kStore},
                [this, mailbox, done = std::move(done)](HostedWorld& world) {
                  world.journal().Delete(
                      [this, mailbox, done](const absl::Status& status) {
                        status.ok() ? Remove(mailbox, done) : done(status);
                      });
                });
}

void Lifecycle::Remove(const std::shared_ptr<Mailbox>& mailbox, Done done) {
  const absl::Status gone = NoWorld("name", mailbox->options().name);
  if (!registry_.Remove(*mailbox))
    return done(registry_.closed() ? Stopping() : gone);
  mailbox->Post({.activity = Activity::kStore, .walks_world = true},
                [gone, done = std::move(done)](HostedWorld& world) {
                  world.Close(gone).IgnoreError();
                  done(absl::OkStatus());
                });
}

void Lifecycle::DeleteDamaged(const std::string& name, Done done) {
  const absl::Status damage = registry_.TakeDamage(name);
  if (damage.ok()) return done(NoWorld("name", name));
  EraseStored(
      *services_.store, name,
      [this, name, damage, done = std::move(done)](const absl::Status& status) {
        status.ok() ? registry_.Release(name)
                    : registry_.MarkDamaged(name, damage);
        done(status);
      });
}

std::vector<std::future<void>> Lifecycle::CloseAll() {
  std::vector<std::future<void>> futures;
  for (const std::shared_ptr<Mailbox>& mailbox : registry_.Close()) {
    const auto closed = std::make_shared<std::promise<void>>();
    futures.push_back(closed->get_future());
    const auto report = [this, name = mailbox->options().name,
                         closed](const absl::Status& status) {
      if (!status.ok())
        services_.Log(name,
                      absl::StrCat("no last checkpoint: ", status.message()));
      closed->set_value();
    };
    // Ticks no longer matter, so even a large world is stored in the first
    // lane.
    mailbox->Post({.activity = Activity::kStep}, [report](HostedWorld& world) {
      world.Acknowledge(world.Close(Stopping()), report);
    });
  }
  return futures;
}

}  // namespace physd::server
