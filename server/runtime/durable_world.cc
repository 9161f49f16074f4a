// The methods of LiveWorld that keep its contents, and the store in step with
// them.
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/runtime/live_world.h"
#include "server/scene/errors.h"
#include "server/scene/snapshot.h"

namespace physd::runtime {

void LiveWorld::BeginKeeping(bool recover_paused) {
  storage::Status status;
  status.set_lease_seconds(lease_.count());
  status.set_recover_paused(recover_paused);
  durable_ = true;
  keeper_ = std::make_unique<Keeper>(services_, header_, status);
  keeper_->Put(kStartKey, start_.Bytes());
  keeper_->Checkpoint(*simulation_, receipts_);
}

// The checkpoint spares the next recovery the same replay.
void LiveWorld::ResumeKeeping(const storage::Status& stored, bool replayed) {
  if (!stored.paused() && !stored.recover_paused()) SetPaused(false);
  header_.set_stop_reason(stored.stop_reason());
  durable_ = true;
  keeper_ = std::make_unique<Keeper>(services_, header_, stored);
  if (replayed) keeper_->CountStep(Seconds::max());
  TakeCensus();
}

void LiveWorld::Acknowledge(const absl::Status& status, Done done) {
  if (keeper_ == nullptr) return done(status);
  keeper_->Submit([status, done = std::move(done)](const absl::Status& stored) {
    done(stored.ok() ? status : stored);
  });
}

bool LiveWorld::RollBack(const void* chain, const absl::Status& failure) {
  if (header_.deleted() || !keeper_->IsCurrent(chain)) return true;
  if (step_call_) std::exchange(step_call_, std::nullopt)->call.finish(failure);
  std::unique_ptr<Keeper> keeper = std::move(keeper_);
  if (open_.ok()) Stop(failure);
  absl::StatusOr<Recovered> stored = Recover(services_, header_.world());
  open_ = stored.ok() ? absl::OkStatus() : failure;
  if (stored.ok()) {
    Restore([&](scene::Simulation& present) {
      present = std::move(*stored->contents.simulation);
    });
    start_ = std::move(stored->contents.start);
    saves_ = std::move(stored->contents.saves);
    receipts_ = std::move(stored->contents.receipts);
    keeper->Restart(stored->status);
    keeper->Accept();
  }
  keeper_ = std::move(keeper);
  return stored.ok();
}

void LiveWorld::set_start(scene::Start start) {
  start_ = std::move(start);
  if (keeper_) keeper_->Put(kStartKey, start_.Bytes());
}

absl::Status LiveWorld::Save(const std::string& save) {
  PublishEdits();
  PHYSD_RETURN_IF_ERROR(saves_.Put(save, *simulation_));
  if (keeper_)
    keeper_->Put(kSavePrefix + save, scene::WriteSnapshot(*simulation_));
  return absl::OkStatus();
}

absl::Status LiveWorld::DeleteSave(const std::string& save) {
  PHYSD_RETURN_IF_ERROR(saves_.Delete(save));
  if (keeper_) keeper_->Erase(kSavePrefix + save);
  return absl::OkStatus();
}

}  // namespace physd::runtime
