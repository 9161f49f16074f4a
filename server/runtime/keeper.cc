#include "server/runtime/keeper.h"

#include <atomic>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/runtime/names.h"
#include "server/runtime/step_forecast.h"
#include "server/scene/snapshot.h"

namespace physd::runtime {

namespace {

constexpr std::chrono::milliseconds kTickStoringPeriod(250);
// A checkpoint is due once replaying would take so many times as long as making
// the last one did, which bounds both the overhead and the recovery.
constexpr double kReplayOverCheckpoint = 25;
constexpr Seconds kLeastReplay(0.05);
constexpr Seconds kReplayPerEntry(20e-6);
constexpr Seconds kReplayPerByte(50e-9);

storage::Checkpoint CheckpointHead(uint64_t next_entry,
                                   const Receipts& receipts) {
  storage::Checkpoint checkpoint;
  checkpoint.set_next_entry(next_entry);
  receipts.Save(checkpoint);
  return checkpoint;
}

// Returns the time that it took.
Seconds AddCheckpoint(storage::Checkpoint checkpoint,
                      const scene::Simulation& simulation,
                      storage::Edit& edit) {
  const Seconds begun = ThreadTime();
  checkpoint.set_snapshot(scene::WriteSnapshot(simulation));
  edit.erased.emplace_back(JournalKey(0), JournalKey(checkpoint.next_entry()));
  edit.items.erase(edit.items.lower_bound(JournalKey(0)),
                   edit.items.lower_bound(JournalKey(checkpoint.next_entry())));
  edit.items[kCheckpointKey] = checkpoint.SerializeAsString();
  return ThreadTime() - begun;
}

}  // namespace

std::string JournalKey(uint64_t entry) {
  return absl::StrCat("journal/", absl::Dec(entry, absl::kZeroPad20));
}

storage::Edit EraseWorld(const std::string& name) {
  return {name, {{"", "\xFF"}}};
}

// What the world's thread, the store's and a checkpoint's share.
struct Keeper::Ledger : storage::Store::Chain {
  std::atomic<uint64_t> stored_tick = 0;
  // A write that fails stays among them.
  std::atomic<int> unstored_writes = 0;
  std::atomic<Seconds> checkpoint_time{};
};

// A checkpoint that is being made in the background.
struct Keeper::Draft {
  scene::Simulation simulation;
  storage::Checkpoint head;
  std::mutex mutex;
  bool abandoned = false;
};

Keeper::Keeper(Services& services, const v1::Frame& header,
               const storage::Status& stored)
    : services_(services), header_(header) {
  Restart(stored);
}

void Keeper::Restart(const storage::Status& stored) {
  AbandonCheckpoint();
  status_ = stored;
  edit_ = {};
  deleted_ = false;
  replay_time_ = {};
  ledger_ = std::make_shared<Ledger>();
  ledger_->stored_tick = stored.tick();
}

void Keeper::Put(const std::string& key, std::string bytes) {
  edit_.items[key] = std::move(bytes);
}

void Keeper::Erase(const std::string& key) {
  edit_.erased.emplace_back(key, key + '\0');
}

void Keeper::Log(const v1::ApplyCommandsRequest& request) {
  storage::Entry entry;
  entry.set_tick(header_.tick());
  entry.set_request(request.SerializeAsString());
  Put(JournalKey(status_.next_entry()), entry.SerializeAsString());
  status_.set_next_entry(status_.next_entry() + 1);
  replay_time_ += kReplayPerEntry + kReplayPerByte * entry.request().size();
}

void Keeper::Checkpoint(const scene::Simulation& simulation,
                        const Receipts& receipts) {
  AbandonCheckpoint();
  ledger_->checkpoint_time = AddCheckpoint(
      CheckpointHead(status_.next_entry(), receipts), simulation, edit_);
  replay_time_ = {};
}

void Keeper::Submit(Done done) {
  if (deleted_) {
    return Send({}, [gone = NoWorld("world", header_.world()),
                     done = std::move(done)](const absl::Status& status) {
      done(status.ok() ? gone : status);
    });
  }
  if (std::exchange(tick_is_news_, false) || !edit_.items.empty() ||
      !edit_.erased.empty() || status_.paused() != header_.paused() ||
      status_.stop_reason() != header_.stop_reason()) {
    status_.set_tick(header_.tick());
    Accept();
    Put(kStatusKey, status_.SerializeAsString());
    submitted_at_ = Clock::now();
  } else if (ledger_->unstored_writes == 0) {
    return done(absl::OkStatus());
  }
  Send(std::exchange(edit_, {}), std::move(done));
}

void Keeper::Delete(Done done) {
  AbandonCheckpoint();
  if (std::exchange(deleted_, true)) return Submit(std::move(done));
  Send(EraseWorld(header_.world()), std::move(done));
}

void Keeper::Send(storage::Edit edit, Done done) {
  edit.world = header_.world();
  ++ledger_->unstored_writes;
  services_.store->Submit(
      {ledger_, std::move(edit),
       [&metrics = services_.metrics, ledger = ledger_, tick = status_.tick(),
        on_failure = on_failure_,
        done = std::move(done)](const absl::Status& status) {
         if (status.ok()) {
           ledger->stored_tick = tick;
           done(status);
           --ledger->unstored_writes;
           return;
         }
         metrics.storage_failures.Increment();
         const absl::Status failure(
             status.code(), absl::StrCat("the data folder cannot be written: ",
                                         status.message()));
         on_failure ? on_failure(ledger, failure, done) : done(failure);
       }});
}

void Keeper::Follow(const scene::Simulation& simulation,
                    const Receipts& receipts) {
  if (deleted_) return;
  const bool checkpoint_is_due =
      draft_.expired() &&
      replay_time_ >
          std::max(kLeastReplay,
                   kReplayOverCheckpoint * ledger_->checkpoint_time.load());
  const bool tick_is_due = header_.tick() != status_.tick() &&
                           (Clock::now() - submitted_at_ > kTickStoringPeriod ||
                            simulation.IdleTicks() > 0);
  if (!checkpoint_is_due && !tick_is_due) return;
  NoteTick();
  Submit();
  if (checkpoint_is_due) StartCheckpoint(simulation, receipts);
}

bool Keeper::MayStep(double rate_hz) {
  const auto within_a_second_of = [&](uint64_t tick) {
    return header_.tick() < tick + static_cast<uint64_t>(rate_hz);
  };
  if (deleted_ || within_a_second_of(ledger_->stored_tick)) return true;
  // It has been idle for long.
  if (!within_a_second_of(status_.tick())) {
    NoteTick();
    Submit();
  }
  return false;
}

// A copy takes about as long as a step, and a snapshot ten times that.
void Keeper::StartCheckpoint(const scene::Simulation& simulation,
                             const Receipts& receipts) {
  const auto draft = std::make_shared<Draft>(
      simulation, CheckpointHead(status_.next_entry(), receipts));
  draft_ = draft;
  replay_time_ = {};
  services_.lanes.background.RunSoon([&services = services_, draft,
                                      ledger = ledger_,
                                      name = header_.world()] {
    storage::Edit edit = {name};
    ledger->checkpoint_time =
        AddCheckpoint(std::move(draft->head), draft->simulation, edit);
    const auto done = [&services, name](const absl::Status& status) {
      if (status.ok()) return;
      services.metrics.storage_failures.Increment();
      services.log(absl::StrCat(
          "world ", name, ": a checkpoint was not stored: ", status.message()));
    };
    const std::lock_guard lock(draft->mutex);
    if (!draft->abandoned)
      services.store->Submit(
          {ledger, std::move(edit), done, /*optional=*/true});
  });
}

void Keeper::AbandonCheckpoint() {
  if (const std::shared_ptr<Draft> draft = draft_.lock()) {
    const std::lock_guard lock(draft->mutex);
    draft->abandoned = true;
  }
}

}  // namespace physd::runtime
