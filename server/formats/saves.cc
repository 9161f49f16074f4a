#include "server/formats/saves.h"

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/names.h"
#include "xxhash.h"

namespace physd::server {

absl::Status Saves::Check(const std::string& name) const {
  PHYSD_RETURN_IF_ERROR(AtField("save", CheckName(name)));
  if (saves_.size() < kMostSaves || saves_.contains(name))
    return absl::OkStatus();
  return AtField("save", absl::ResourceExhaustedError(absl::StrCat(
                             "a world holds at most ", kMostSaves)));
}

absl::Status Saves::Put(const std::string& name, const Simulation& simulation) {
  PHYSD_RETURN_IF_ERROR(Check(name));
  saves_.insert_or_assign(name, simulation);
  return absl::OkStatus();
}

uint64_t Saves::NamesChecksum() const {
  uint64_t sum = 0;
  for (const auto& [name, save] : saves_)
    sum += XXH3_64bits(name.data(), name.size());
  return sum;
}

absl::StatusOr<const Simulation*> Saves::Find(const std::string& name) const {
  const auto entry = saves_.find(name);
  if (entry != saves_.end()) return &entry->second;
  return AtField("save", absl::NotFoundError(
                             absl::StrCat("there is no save ", Quote(name))));
}

absl::Status Saves::Delete(const std::string& name) {
  return saves_.erase(name) > 0 ? absl::OkStatus() : Find(name).status();
}

}  // namespace physd::server
