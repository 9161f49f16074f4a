// The methods of HostedWorld that keep its contents, and the store in step with
// them.
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/durability/stored_items.h"
#include "server/formats/snapshot.h"
#include "server/hosting/hosted_world.h"
#include "server/sim/footprint.h"

namespace physd::server {

absl::Status HostedWorld::StoreWhole(const storage::Status& status) {
  keeper_ = std::make_unique<Journal>(services_, header_, status);
  keeper_->EraseAll();
  keeper_->Put(kStartKey, start_.Bytes());
  absl::Status stored = keeper_->Checkpoint(*simulation_, receipts_);
  for (const auto& [name, save] : saves_.all()) {
    absl::StatusOr<std::string> snapshot = server::WriteSnapshot(save);
    stored.Update(snapshot.status());
    if (stored.ok()) keeper_->PutSave(name, *std::move(snapshot), saves_);
  }
  if (!stored.ok()) keeper_.reset();
  return stored;
}

absl::Status HostedWorld::BeginKeeping(bool recover_paused) {
  const auto memory = services_.limits.Reserve(
      "durable", start_.size() + server::BytesToWriteSnapshot(*simulation_));
  if (!memory.ok()) return memory.status();
  storage::Status status;
  status.set_tick(world().tick());
  status.set_lease_seconds(lease_.count());
  status.set_recover_paused(recover_paused);
  status.set_save_names_checksum(saves_.NamesChecksum());
  durable_ = true;
  return StoreWhole(status);
}

// A world that has not been written to since a recovery with a problem stays as
// it is on the disk, so that the next start tries again. So does one that could
// not be read back after a failed write.
absl::Status HostedWorld::StoreLastState() {
  if (services_.store == nullptr || !open_.ok()) return absl::OkStatus();
  if (durable_) {
    return keeper_->has_deferred()
               ? absl::OkStatus()
               : keeper_->Checkpoint(*simulation_, receipts_);
  }
  storage::Status status;
  status.set_lease_seconds(lease_.count());
  status.set_transient(true);
  status.set_save_names_checksum(saves_.NamesChecksum());
  return StoreWhole(status);
}

void HostedWorld::Checkpoint() {
  const absl::Status status = keeper_->Checkpoint(*simulation_, receipts_);
  if (status.ok()) return;
  services_.log(absl::StrCat("world ", header_.world(),
                             ": no checkpoint: ", status.message()));
}

absl::StatusOr<std::string> HostedWorld::SnapshotToStore(
    const server::Simulation& simulation) {
  if (keeper_ == nullptr) return "";
  const auto memory = services_.limits.Reserve(
      "world", server::BytesToWriteSnapshot(simulation),
      server::BytesOf(world()));
  if (!memory.ok()) return memory.status();
  return server::WriteSnapshot(simulation);
}

void HostedWorld::ResumeFrom(Recovered recovered) {
  const storage::Status& stored = recovered.status;
  const bool whole = recovered.problem.empty();
  receipts_.RestartWindows(Clock::now());
  if (whole && !stored.paused() && !stored.recover_paused()) SetPaused(false);
  header_.set_stop_reason(whole ? stored.stop_reason() : recovered.problem);
  if (!whole) {
    services_.log(absl::StrCat("world ", header_.world(),
                               ": stopped: ", recovered.problem));
  }
  if (stored.transient()) return;
  durable_ = true;
  keeper_ = std::make_unique<Journal>(services_, header_, stored);
  FollowRecovery(recovered);
  if (recovered.journal_continues) {
    // That spares the next recovery the same replay.
    if (recovered.replayed) keeper_->RequestCheckpoint();
  } else if (whole) {
    keeper_->NoteTick();
    keeper_->Submit();
  }
}

void HostedWorld::FollowRecovery(Recovered& recovered) {
  if (recovered.journal_continues) return;
  if (!recovered.problem.empty())
    keeper_->KeepJournal(std::move(recovered.kept_checkpoint));
  Checkpoint();
  keeper_->Defer();
  keeper_->Accept();
}

void HostedWorld::Acknowledge(const absl::Status& status, Done done) {
  if (keeper_ == nullptr) return done(status);
  keeper_->Submit([status, done = std::move(done)](const absl::Status& stored) {
    done(stored.ok() ? status : stored);
  });
}

void HostedWorld::WhenAnswered(std::function<void()> then) {
  if (!step_call_) {
    return Acknowledge(
        absl::OkStatus(),
        [then = std::move(then)](const absl::Status& /*status*/) { then(); });
  }
  Done& finish = step_call_->call.finish;
  finish = [finish, then = std::move(then)](const absl::Status& status) {
    finish(status);
    then();
  };
}

bool HostedWorld::RollBack(const void* chain, const absl::Status& failure) {
  if (closed() || !keeper_->IsCurrent(chain)) return true;
  if (step_call_) std::exchange(step_call_, std::nullopt)->call.finish(failure);
  std::unique_ptr<Journal> keeper = std::move(keeper_);
  if (open_.ok()) Stop(failure, true);
  absl::StatusOr<Recovered> stored = Recover(services_, header_.world());
  open_ = stored.ok() ? absl::OkStatus() : failure;
  if (stored.ok()) {
    StartEpoch([&](server::Simulation& present) {
      present = std::move(*stored->contents.simulation);
    });
  }
  keeper_ = std::move(keeper);
  if (!stored.ok()) return false;
  start_ = std::move(stored->contents.start);
  saves_ = std::move(stored->contents.saves);
  receipts_ = std::move(stored->contents.receipts);
  keeper_->Restart(stored->status);
  keeper_->Accept();
  FollowRecovery(*stored);
  return true;
}

void HostedWorld::set_start(InitialState start) {
  start_ = std::move(start);
  if (keeper_) keeper_->Put(kStartKey, start_.Bytes());
}

absl::Status HostedWorld::Save(const std::string& save) {
  PublishEdits();
  PHYSD_RETURN_IF_ERROR(saves_.Check(save));
  // Saving under a name again reuses its memory.
  const auto old = saves_.Find(save);
  const size_t bytes = server::BytesToCopy(*simulation_);
  const size_t reused = old.ok() ? server::BytesToCopy(**old) : 0;
  const auto memory =
      services_.limits.Reserve("save", bytes - std::min(bytes, reused),
                               (saves_.all().size() + 1) * bytes);
  if (!memory.ok()) return memory.status();
  absl::StatusOr<std::string> snapshot = SnapshotToStore(*simulation_);
  if (!snapshot.ok()) return snapshot.status();
  PHYSD_RETURN_IF_ERROR(saves_.Put(save, *simulation_));
  if (keeper_) keeper_->PutSave(save, *std::move(snapshot), saves_);
  return absl::OkStatus();
}

absl::Status HostedWorld::DeleteSave(const std::string& save) {
  PHYSD_RETURN_IF_ERROR(saves_.Delete(save));
  if (large()) services_.memory.NoteFreed();
  if (keeper_) keeper_->EraseSave(save, saves_);
  return absl::OkStatus();
}

}  // namespace physd::server
