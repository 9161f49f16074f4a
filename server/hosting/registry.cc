#include "server/hosting/registry.h"

#include <future>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/codec/field_paths.h"
#include "server/durability/names.h"

namespace physd::server {

namespace {

// A larger request may take milliseconds, so it is served in the background.
constexpr size_t kLargeRequestBytes = size_t{256} << 10;

}  // namespace

Mailbox::Cost CostOf(const google::protobuf::Message& request) {
  return request.ByteSizeLong() > kLargeRequestBytes ? Mailbox::Cost::kLarge
                                                     : Mailbox::Cost::kSmall;
}

absl::StatusOr<std::shared_ptr<Mailbox>> Registry::Find(
    const Address& address) const {
  const std::lock_guard lock(mutex_);
  if (closed_) return Stopping();
  if (const auto entry = worlds_.find(address.name); entry != worlds_.end()) {
    if (!address.job_checks_epoch)
      PHYSD_RETURN_IF_ERROR(CheckEpoch(address.epoch, entry->second->epoch()));
    return entry->second;
  }
  if (const auto entry = reserved_.find(address.name); entry != reserved_.end())
    return server::AtField(address.field, entry->second);
  PHYSD_RETURN_IF_ERROR(server::AtField(
      address.field, CheckShard(address.name, services_.shard)));
  return NoWorld(address.field, address.name);
}

absl::StatusOr<std::vector<std::shared_ptr<Mailbox>>> Registry::List(
    std::string_view prefix, std::string& first, int count) const {
  const std::string start = ShardPrefix(services_.shard).append(prefix);
  const std::lock_guard lock(mutex_);
  if (closed_) return Stopping();
  std::vector<std::shared_ptr<Mailbox>> page;
  auto next = worlds_.lower_bound(std::max(first, start));
  const auto more = [&] {
    return next != worlds_.end() && next->first.starts_with(start);
  };
  while (more() && std::ssize(page) < count) page.push_back((next++)->second);
  first = more() ? next->first : "";
  return page;
}

// A restore may change the epoch while the job waits.
void Registry::Post(const Address& address,
                    const google::protobuf::Message& request, const Call& call,
                    Mailbox::Job job) {
  const auto mailbox = Find(address);
  if (!mailbox.ok()) return call.finish(mailbox.status());
  job.renews_lease &=
      address.epoch == 0 || address.epoch == (*mailbox)->epoch();
  // A lazy job is small, and by its turn would have left the caches.
  const bool known = job.lazy && server::RefuseUnknownFields(request).ok();
  const auto check = [&request, known, cancelled = call.cancelled,
                      epoch = address.job_checks_epoch ? 0 : address.epoch](
                         const HostedWorld& world) {
    absl::Status status = world.open();
    if (cancelled()) status.Update(absl::CancelledError());
    status.Update(CheckEpoch(epoch, world.epoch()));
    if (!known) status.Update(server::RefuseUnknownFields(request));
    return status;
  };
  job.run = [check, finish = call.finish, in_order = job.ordered,
             run = std::move(job.run)](HostedWorld& world) {
    const absl::Status status = check(world);
    if (status.ok()) return run(world);
    if (in_order && world.open().ok()) return world.Acknowledge(status, finish);
    finish(status);
  };
  if (job.attempt) {
    job.attempt = [check,
                   attempt = std::move(job.attempt)](HostedWorld& world) {
      return check(world).ok() && attempt(world);
    };
  }
  (*mailbox)->Post(std::move(job));
}

void Registry::EndAtClose(const std::shared_ptr<Outbox>& outbox) {
  std::unique_lock lock(mutex_);
  if (outboxes_.size() == outboxes_.capacity())
    std::erase_if(outboxes_, [](const auto& known) { return known.expired(); });
  outboxes_.push_back(outbox);
  if (!closed_) return;
  lock.unlock();
  outbox->End(Stopping());
}

void Registry::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const auto worlds = std::exchange(worlds_, {});
  const auto outboxes = std::exchange(outboxes_, {});
  lock.unlock();
  std::vector<std::future<void>> checkpoints;
  for (const auto& [name, mailbox] : worlds) {
    const auto closed = std::make_shared<std::promise<void>>();
    checkpoints.push_back(closed->get_future());
    mailbox->Post({.run = [this, name, closed](HostedWorld& world) {
      world.Acknowledge(
          world.Close(Stopping()),
          [this, name, closed](const absl::Status& status) {
            if (!status.ok())
              services_.log(absl::StrCat(
                  "world ", name, ": no last checkpoint: ", status.message()));
            closed->set_value();
          });
    }});
  }
  for (const auto& weak : outboxes) {
    if (const std::shared_ptr<Outbox> outbox = weak.lock())
      outbox->End(Stopping());
  }
  for (const std::future<void>& checkpoint : checkpoints) checkpoint.wait();
}

}  // namespace physd::server
