#include "server/runtime/directory.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/runtime/names.h"
#include "server/scene/errors.h"
#include "server/scene/field_paths.h"

namespace physd::runtime {

namespace {

// A larger request may take milliseconds, so it is served in the background.
constexpr size_t kLargeRequestBytes = size_t{256} << 10;

absl::Status Stopping() {
  return absl::UnavailableError("the daemon is stopping");
}

}  // namespace

Mailbox::Cost CostOf(const google::protobuf::Message& request) {
  return request.ByteSizeLong() > kLargeRequestBytes ? Mailbox::Cost::kLarge
                                                     : Mailbox::Cost::kSmall;
}

absl::Status Directory::CheckLocked(const Birth& birth) const {
  PHYSD_RETURN_IF_ERROR(scene::AtField("name", CheckName(birth.name)));
  if (birth.lease_seconds != 0 &&
      !(birth.lease_seconds >= 0.1 && birth.lease_seconds <= 1e6)) {
    return absl::InvalidArgumentError(
        absl::StrCat("lease_seconds: must be from 0.1 to 1000000, but is ",
                     birth.lease_seconds));
  }
  if (closed_) return Stopping();
  if (!worlds_.contains(birth.name)) return absl::OkStatus();
  return absl::AlreadyExistsError(absl::StrCat(
      "name: there is already a world ", scene::Quote(birth.name)));
}

absl::Status Directory::Check(const Birth& birth) const {
  const std::lock_guard lock(mutex_);
  return CheckLocked(birth);
}

absl::Status Directory::Add(const Birth& birth,
                            std::unique_ptr<scene::Simulation> simulation,
                            v1::World* status) {
  auto world = std::make_unique<LiveWorld>(
      birth.name, Seconds(birth.lease_seconds), std::move(simulation), log_);
  world->SetPaused(birth.paused);
  world->Describe(status);
  const auto mailbox = std::make_shared<Mailbox>(std::move(world), lanes_);
  const std::lock_guard lock(mutex_);
  PHYSD_RETURN_IF_ERROR(CheckLocked(birth));
  worlds_.emplace(birth.name, mailbox);
  mailbox->Start();
  if (birth.lease_seconds > 0) WatchLease(birth.name, mailbox);
  return absl::OkStatus();
}

void Directory::WatchLease(const std::string& name,
                           const std::shared_ptr<Mailbox>& mailbox) {
  const Time end = mailbox->lease_end();
  lanes_.prompt.Run(end, end, [this, name, weak = std::weak_ptr(mailbox)] {
    const std::shared_ptr<Mailbox> leased = weak.lock();
    if (leased == nullptr) return;
    if (leased->lease_end() > Clock::now()) return WatchLease(name, leased);
    Delete({"name", name, leased->epoch()},
           [this, name, weak](const absl::Status& status) {
             // It was restored just now.
             if (absl::IsAborted(status)) WatchLease(name, weak.lock());
             if (status.ok())
               log_(absl::StrCat("world ", name,
                                 ": deleted, since its lease ran out"));
           });
  });
}

// It goes as a read, so that it cuts short a call's steps.
void Directory::Delete(const Address& address,
                       std::function<void(const absl::Status&)> done) {
  std::unique_lock lock(mutex_);
  const auto mailbox = FindLocked(address);
  if (mailbox.ok()) worlds_.erase(address.name);
  lock.unlock();
  if (!mailbox.ok()) return done(mailbox.status());
  (*mailbox)->Post({.cost = Mailbox::Cost::kGrowsWithWorld,
                    .run = [gone = NoWorld("name", address.name),
                            done = std::move(done)](LiveWorld& world) {
                      world.Close(gone);
                      done(absl::OkStatus());
                    }});
}

absl::StatusOr<std::shared_ptr<Mailbox>> Directory::FindLocked(
    const Address& address) const {
  if (closed_) return Stopping();
  const auto entry = worlds_.find(address.name);
  if (entry == worlds_.end()) return NoWorld(address.field, address.name);
  PHYSD_RETURN_IF_ERROR(CheckEpoch(address.epoch, entry->second->epoch()));
  return entry->second;
}

absl::StatusOr<std::shared_ptr<Mailbox>> Directory::Find(
    const Address& address) const {
  const std::lock_guard lock(mutex_);
  return FindLocked(address);
}

absl::StatusOr<std::vector<std::shared_ptr<Mailbox>>> Directory::List(
    std::string& first, int count) const {
  const std::lock_guard lock(mutex_);
  if (closed_) return Stopping();
  std::vector<std::shared_ptr<Mailbox>> page;
  auto next = worlds_.lower_bound(first);
  while (next != worlds_.end() && std::ssize(page) < count)
    page.push_back((next++)->second);
  first = next == worlds_.end() ? "" : next->first;
  return page;
}

// A restore may change the epoch while the job waits.
void Directory::Post(const Address& address,
                     const google::protobuf::Message& request, const Call& call,
                     Mailbox::Job job) {
  const auto mailbox = Find(address);
  if (!mailbox.ok()) return call.finish(mailbox.status());
  job.run = [&request, call, epoch = address.epoch,
             run = std::move(job.run)](LiveWorld& world) {
    absl::Status status = world.open();
    if (call.cancelled()) status.Update(absl::CancelledError());
    status.Update(CheckEpoch(epoch, world.epoch()));
    status.Update(scene::RefuseUnknownFields(request));
    if (!status.ok()) return call.finish(status);
    run(world);
  };
  (*mailbox)->Post(std::move(job));
}

void Directory::EndAtClose(const std::shared_ptr<Feed>& feed) {
  std::unique_lock lock(mutex_);
  if (feeds_.size() == feeds_.capacity())
    std::erase_if(feeds_, [](const auto& known) { return known.expired(); });
  feeds_.push_back(feed);
  if (!closed_) return;
  lock.unlock();
  feed->End(Stopping());
}

void Directory::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const auto worlds = std::exchange(worlds_, {});
  const auto feeds = std::exchange(feeds_, {});
  lock.unlock();
  for (const auto& entry : worlds)
    entry.second->Post(
        {.run = [](LiveWorld& world) { world.Close(Stopping()); }});
  for (const auto& weak : feeds) {
    if (const std::shared_ptr<Feed> feed = weak.lock()) feed->End(Stopping());
  }
}

}  // namespace physd::runtime
