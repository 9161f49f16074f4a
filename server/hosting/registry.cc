#include "server/hosting/registry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/names.h"
#include "server/scheduling/admission.h"

namespace physd::server {

absl::StatusOr<std::shared_ptr<Mailbox>> Registry::Find(
    const Address& address) const {
  const std::lock_guard lock(mutex_);
  if (closed_) return Stopping();
  if (const auto entry = index_.find(address.name); entry != index_.end()) {
    // The caller is about to post a job. This only hints, and does not wait.
    entry->second->Prefetch();
    PHYSD_RETURN_IF_ERROR(
        CheckEpoch(address.epoch, entry->second->summary().epoch()));
    return entry->second;
  }
  if (const auto entry = reserved_.find(address.name); entry != reserved_.end())
    return AtField(address.field, entry->second);
  PHYSD_RETURN_IF_ERROR(
      AtField(address.field, CheckShard(address.name, services_.shard)));
  return NoWorld(address.field, address.name);
}

absl::StatusOr<Registry::Worlds> Registry::List(std::string_view prefix,
                                                const LabelMap& labels,
                                                std::string& first,
                                                int count) const {
  const std::string start = ShardPrefix(services_.shard).append(prefix);
  const std::lock_guard lock(mutex_);
  if (closed_) return Stopping();
  Worlds page;
  auto next = worlds_.lower_bound(std::max(first, start));
  const auto more = [&] {
    return next != worlds_.end() && next->first.starts_with(start);
  };
  for (; more() && std::ssize(page) < count; ++next) {
    if (labels.empty() || next->second->summary().HasLabels(labels))
      page.push_back(next->second);
  }
  first = more() ? next->first : "";
  return page;
}

absl::Status Registry::CheckVacantLocked(const std::string& name) const {
  if (closed_) return Stopping();
  if (!worlds_.contains(name) && !reserved_.contains(name))
    return absl::OkStatus();
  return AtField("name", absl::AlreadyExistsError(absl::StrCat(
                             "there is already a world ", Quote(name))));
}

absl::Status Registry::CheckVacant(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  return CheckVacantLocked(name);
}

// An OK answer frees the name.
void Registry::SetReservation(const std::string& name,
                              const absl::Status& answer) {
  const auto count = [this](const absl::Status& status, int change) {
    services_.admission.Add(Admission::kReservedNames, change);
    if (absl::IsDataLoss(status))
      services_.admission.Add(Admission::kDamagedWorlds, change);
  };
  if (const auto old = reserved_.extract(name)) count(old.mapped(), -1);
  if (!answer.ok()) count(reserved_[name] = answer, 1);
}

absl::Status Registry::Reserve(const std::string& name) {
  const std::lock_guard lock(mutex_);
  PHYSD_RETURN_IF_ERROR(CheckVacantLocked(name));
  PHYSD_RETURN_IF_ERROR(services_.admission.CheckWorld());
  SetReservation(name, absl::NotFoundError("the world is still being created"));
  return absl::OkStatus();
}

void Registry::MarkDamaged(const std::string& name,
                           const absl::Status& damage) {
  const std::lock_guard lock(mutex_);
  SetReservation(name, damage);
}

absl::Status Registry::TakeDamage(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto entry = reserved_.find(name);
  if (entry == reserved_.end() || !absl::IsDataLoss(entry->second))
    return absl::OkStatus();
  absl::Status damage = entry->second;
  SetReservation(name, absl::NotFoundError("the world is being deleted"));
  return damage;
}

void Registry::Release(const std::string& name) {
  const std::lock_guard lock(mutex_);
  SetReservation(name, absl::OkStatus());
}

bool Registry::Add(const std::shared_ptr<Mailbox>& mailbox) {
  const std::lock_guard lock(mutex_);
  SetReservation(mailbox->options().name, absl::OkStatus());
  if (closed_) return false;
  mailbox->Start();
  worlds_.emplace(mailbox->options().name, mailbox);
  index_.emplace(mailbox->options().name, mailbox);
  services_.admission.Add(Admission::kWorlds, 1);
  return true;
}

bool Registry::Remove(const Mailbox& mailbox) {
  const std::lock_guard lock(mutex_);
  const auto entry = worlds_.find(mailbox.options().name);
  if (entry == worlds_.end() || entry->second.get() != &mailbox) return false;
  index_.erase(entry->first);
  worlds_.erase(entry);
  services_.admission.Add(Admission::kWorlds, -1);
  return true;
}

Registry::Worlds Registry::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  index_.clear();
  Worlds worlds;
  for (auto& [name, mailbox] : std::exchange(worlds_, {}))
    worlds.push_back(std::move(mailbox));
  return worlds;
}

}  // namespace physd::server
