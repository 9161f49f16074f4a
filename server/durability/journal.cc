#include "server/durability/journal.h"

#include <variant>

#include "absl/strings/str_cat.h"
#include "server/durability/stored_items.h"
#include "server/formats/snapshot.h"
#include "server/sim/footprint.h"

namespace physd::server {

absl::Status Journal::Begin(storage::Status status) {
  status.set_save_names_checksum(contents_.saves.NamesChecksum());
  stored_ = std::make_unique<Stored>(*this, status);
  stored_->writer.edit().erases_all = true;
  PutStart();
  PutOwnership();
  absl::Status written = stored_->checkpointer.MakeNow();
  for (const auto& [name, save] : contents_.saves.all()) {
    absl::StatusOr<std::string> snapshot = WriteSnapshot(save);
    written.Update(snapshot.status());
    if (written.ok()) PutSave(name, *std::move(snapshot));
  }
  if (!written.ok()) stored_.reset();
  return written;
}

// If the old journal cannot go on, a checkpoint must come first. After a
// problem or a failure that waits for the next write, so that the folder stays
// as it is.
void Journal::Resume(Recovered& recovered, bool after_failure) {
  stored_ = std::make_unique<Stored>(*this, recovered.status);
  StoreWriter& writer = stored_->writer;
  if (after_failure) writer.DeferPause();
  if (recovered.journal_continues) {
    // That spares the next recovery the same replay.
    if (recovered.replayed && !after_failure) stored_->checkpointer.Request();
    return;
  }
  if (!recovered.problem.empty()) {
    // The old journal is spared, for an operator to look at.
    writer.status().set_kept_entries(writer.status().next_entry());
    writer.edit().items[kKeptCheckpointKey] =
        std::move(recovered.kept_checkpoint);
  }
  Checkpoint();
  writer.DeferEdits();
  writer.DeferPause();
  if (recovered.problem.empty() && !after_failure) writer.StoreTick();
}

bool Journal::Suspend(const StoreWriter::Chain& failed) {
  if (stored_->writer.chain().get() != &failed) return false;
  stored_->suspended = true;
  return true;
}

// A world that has not been written to since a recovery with a problem stays as
// it is on the disk, so that the next start tries again.
absl::Status Journal::StoreLastState(storage::Status status) {
  if (services_.store == nullptr) return absl::OkStatus();
  if (active())
    return stored_->writer.has_deferred() ? absl::OkStatus()
                                          : stored_->checkpointer.MakeNow();

  status.set_transient(true);
  return Begin(status);
}

void Journal::Checkpoint() {
  const absl::Status status = stored_->checkpointer.MakeNow();
  if (!status.ok())
    services_.Log(world_.name,
                  absl::StrCat("no checkpoint: ", status.message()));
}

void Journal::Acknowledge(const absl::Status& status, Done done) {
  if (!active()) return done(status);
  const CostScope cost(*meter_, Activity::kStore);
  stored_->writer.Submit(
      [status, done = std::move(done)](const absl::Status& stored) {
        done(stored.ok() ? status : stored);
      });
}

void Journal::Delete(Done done) {
  stored_->checkpointer.Abandon();
  stored_->writer.Delete(std::move(done));
}

void Journal::NoteTick() {
  if (active()) stored_->writer.NoteTick();
}

void Journal::NoteIdleTicks() {
  if (active()) stored_->writer.StoreTickIfDue();
}

uint64_t Journal::TicksAllowed(double rate_hz) const {
  return active() ? stored_->writer.TicksAllowed(rate_hz) : UINT64_MAX;
}

void Journal::CatchUp(double rate_hz) { stored_->writer.CatchUp(rate_hz); }

absl::StatusOr<std::string> Journal::SnapshotToStore(
    const Simulation& simulation) const {
  if (!active()) return "";
  const CostScope cost(*meter_, Activity::kStore);
  const auto memory =
      services_.limits.Reserve("world", BytesToWriteSnapshot(simulation),
                               BytesOf(contents_.simulation->world()));
  if (!memory.ok()) return memory.status();
  return WriteSnapshot(simulation);
}

void Journal::PutSave(const std::string& name, std::string snapshot) {
  if (!active()) return;
  stored_->writer.edit().items[kSavePrefix + name] = std::move(snapshot);
  stored_->writer.status().set_save_names_checksum(
      contents_.saves.NamesChecksum());
}

void Journal::EraseSave(const std::string& name) {
  if (!active()) return;
  const std::string key = kSavePrefix + name;
  stored_->writer.edit().erased.emplace_back(key, key + '\0');
  stored_->writer.status().set_save_names_checksum(
      contents_.saves.NamesChecksum());
}

void Journal::PutStart() {
  if (active())
    stored_->writer.edit().items[kStartKey] = contents_.start.Bytes();
}

void Journal::PutOwnership() {
  if (!active()) return;
  const auto& [owner, fence, labels] = world_.ownership;
  storage::Status& status = stored_->writer.status();
  status.set_owner(owner);
  status.set_fence(fence);
  *status.mutable_labels() = {labels.begin(), labels.end()};
  stored_->writer.NoteTick();
}

void Journal::PutRestored(std::string snapshot) {
  if (active()) stored_->checkpointer.Put(std::move(snapshot));
}

void Journal::Append(const storage::Entry& entry) {
  constexpr Seconds kReplayPerEntry(20e-6);
  constexpr Seconds kReplayPerByte(50e-9);
  stored_->writer.Append(entry);
  stored_->checkpointer.AddReplayTime(kReplayPerEntry +
                                      kReplayPerByte * entry.request().size());
}

// A replay gets a queued batch from the entry that accepted it, and most steps
// right by itself. So it is told only of refusals, and of what a step took out.
void Journal::OnLogEntry(const LogEntry& entry) {
  if (!active() || stored_->suspended) return;
  storage::StepOutcome& outcome = stored_->outcome;
  if (const auto* due = std::get_if<DueBatch>(&entry.what)) {
    if (due->refused) outcome.add_refused_batches(due->place);
    return;
  }
  const CostScope cost(*meter_, Activity::kStore);
  storage::Entry stored;
  stored.set_tick(entry.tick);
  if (const auto* batch = std::get_if<AcceptedBatch>(&entry.what)) {
    stored.set_request(batch->request.SerializeAsString());
    return Append(stored);
  }
  const auto& step = std::get<TakenStep>(entry.what);
  stored_->checkpointer.AddReplayTime(Seconds(step.seconds));
  AddRemovals(step.events, outcome);
  if (outcome.ByteSizeLong() == 0) return;
  *stored.mutable_step() = std::exchange(outcome, {});
  Append(stored);
}

// Stores the tick now and then, and starts a checkpoint when one is worth its
// cost.
void Journal::OnChanges(const Publication& publication) {
  if (!active() || stored_->suspended || stored_->writer.deleted()) return;
  const CostScope cost(*meter_, Activity::kStore);
  StoreWriter& writer = stored_->writer;
  if (!publication.stop.ok()) {
    stored_->outcome.Clear();
    if (!publication.replayable) Checkpoint();
    return writer.Submit();
  }
  const bool due = stored_->checkpointer.due();
  const bool gone_idle = !publication.idle &&
                         world_.tick != writer.status().tick() &&
                         contents_.simulation->IdleTicks() > 0;
  due || gone_idle ? writer.StoreTick() : writer.StoreTickIfDue();
  if (due) stored_->checkpointer.StartInBackground(world_.name, meter_);
}

}  // namespace physd::server
