#include "server/runtime/saves.h"

#include "absl/strings/str_cat.h"
#include "server/runtime/names.h"
#include "server/scene/errors.h"

namespace physd::runtime {

absl::Status Saves::Put(const std::string& name,
                        const scene::Simulation& simulation) {
  PHYSD_RETURN_IF_ERROR(scene::AtField("save", CheckName(name)));
  if (saves_.size() == kMostSaves && !saves_.contains(name)) {
    return absl::ResourceExhaustedError(
        absl::StrCat("save: a world holds at most ", kMostSaves));
  }
  saves_.insert_or_assign(name, simulation).first->second.KeepJournal(false);
  return absl::OkStatus();
}

absl::StatusOr<const scene::Simulation*> Saves::Find(
    const std::string& name) const {
  const auto entry = saves_.find(name);
  if (entry != saves_.end()) return &entry->second;
  return absl::NotFoundError(
      absl::StrCat("save: there is no save ", scene::Quote(name)));
}

absl::Status Saves::Delete(const std::string& name) {
  return saves_.erase(name) > 0 ? absl::OkStatus() : Find(name).status();
}

}  // namespace physd::runtime
