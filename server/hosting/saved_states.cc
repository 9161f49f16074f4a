#include "server/hosting/saved_states.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "server/base/errors.h"
#include "server/formats/saves.h"
#include "server/sim/footprint.h"

namespace physd::server {

absl::Status SavedStates::Save(const std::string& save) {
  world_.PublishEdits();
  Saves& saves = contents_.saves;
  PHYSD_RETURN_IF_ERROR(saves.Check(save));
  // Saving under a name again reuses its memory.
  const auto old = saves.Find(save);
  const size_t bytes = BytesToCopy(world_.simulation());
  const size_t reused = old.ok() ? BytesToCopy(**old) : 0;
  const auto memory =
      services_.limits.Reserve("save", bytes - std::min(bytes, reused),
                               (saves.all().size() + 1) * bytes);
  if (!memory.ok()) return memory.status();
  absl::StatusOr<std::string> snapshot =
      journal_.SnapshotToStore(world_.simulation());
  if (!snapshot.ok()) return snapshot.status();
  PHYSD_RETURN_IF_ERROR(saves.Put(save, world_.simulation()));
  journal_.PutSave(save, *std::move(snapshot));
  return absl::OkStatus();
}

absl::Status SavedStates::Delete(const std::string& save) {
  PHYSD_RETURN_IF_ERROR(contents_.saves.Delete(save));
  services_.memory.NoteFreed();
  journal_.EraseSave(save);
  return absl::OkStatus();
}

absl::StatusOr<const Simulation*> SavedStates::StateAt(
    const std::string& save) {
  if (!save.empty()) return contents_.saves.Find(save);
  world_.PublishEdits();
  return &world_.simulation();
}

void SavedStates::set_start(InitialState start) {
  contents_.start = std::move(start);
  journal_.PutStart();
}

absl::Status SavedStates::RestoreSave(const std::string& save) {
  const auto source = contents_.saves.Find(save);
  if (!source.ok()) return source.status();
  // Assigning reuses the world's memory.
  const size_t bytes = BytesOf((*source)->world());
  const size_t reused = BytesOf(world_.world());
  const auto memory =
      services_.limits.Reserve("save", bytes - std::min(bytes, reused), reused);
  if (!memory.ok()) return memory.status();
  return Replace(**source, [&](Simulation& present) { present = **source; });
}

absl::Status SavedStates::Restore(Simulation source) {
  PHYSD_RETURN_IF_ERROR(Replace(
      source, [&](Simulation& present) { present = std::move(source); }));
  services_.memory.NoteFreed();
  return absl::OkStatus();
}

absl::Status SavedStates::Replace(
    const Simulation& source, absl::FunctionRef<void(Simulation&)> replace) {
  absl::StatusOr<std::string> snapshot = journal_.SnapshotToStore(source);
  if (!snapshot.ok()) return snapshot.status();
  world_.Replace(replace);
  contents_.requests = {};
  journal_.PutRestored(*std::move(snapshot));
  return absl::OkStatus();
}

}  // namespace physd::server
