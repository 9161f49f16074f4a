#include "server/durability/journal.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/durability/names.h"
#include "server/durability/stored_items.h"
#include "server/formats/snapshot.h"
#include "server/scheduling/step_forecast.h"
#include "server/sim/footprint.h"

namespace physd::server {

namespace {

constexpr std::chrono::milliseconds kTickStoringPeriod(250);
// A checkpoint is due once replaying would take so many times as long as making
// the last one did, which bounds both the overhead and the recovery.
constexpr double kReplayOverCheckpoint = 25;
constexpr Seconds kLeastReplay(0.05);
constexpr Seconds kReplayPerEntry(20e-6);
constexpr Seconds kReplayPerByte(50e-9);

// It takes the place of the entries from `first_entry` on.
void AddCheckpoint(const storage::Checkpoint& head, std::string snapshot,
                   uint64_t first_entry, storage::Edit& edit) {
  const std::string first = JournalKey(first_entry);
  const std::string end = JournalKey(head.next_entry());
  edit.erased.emplace_back(first, end);
  edit.items.erase(edit.items.lower_bound(first), edit.items.lower_bound(end));
  edit.items[kCheckpointKey] = JoinCheckpoint(head, std::move(snapshot));
}

}  // namespace

// What the world's thread, the store's and a checkpoint's share.
struct Journal::Ledger : storage::Store::Chain {
  std::atomic<uint64_t> stored_tick = 0;
  // A write that fails stays among them.
  std::atomic<int> unstored_writes = 0;
  std::atomic<Seconds> checkpoint_time{};
};

// A checkpoint that is being made in the background.
struct Journal::Draft {
  server::Simulation simulation;
  storage::Checkpoint head;
  uint64_t first_entry;
  server::Reservation memory;
  std::mutex mutex;
  bool abandoned = false;
};

Journal::Journal(Services& services, const v1::Frame& header,
                 const storage::Status& stored)
    : services_(services), header_(header) {
  Restart(stored);
}

void Journal::Restart(const storage::Status& stored) {
  AbandonCheckpoint();
  status_ = stored;
  edit_ = {};
  deferred_ = {};
  deleted_ = false;
  replay_time_ = {};
  ledger_ = std::make_shared<Ledger>();
  ledger_->stored_tick = stored.tick();
}

void Journal::Put(const std::string& key, std::string bytes) {
  edit_.items[key] = std::move(bytes);
}

void Journal::PutSave(const std::string& name, std::string snapshot,
                      const Saves& saves) {
  Put(kSavePrefix + name, std::move(snapshot));
  status_.set_save_names_checksum(saves.NamesChecksum());
}

void Journal::EraseSave(const std::string& name, const Saves& saves) {
  const std::string key = kSavePrefix + name;
  edit_.erased.emplace_back(key, key + '\0');
  status_.set_save_names_checksum(saves.NamesChecksum());
}

void Journal::Append(const storage::Entry& entry) {
  Put(JournalKey(status_.next_entry()), entry.SerializeAsString());
  status_.set_next_entry(status_.next_entry() + 1);
  replay_time_ += kReplayPerEntry + kReplayPerByte * entry.request().size();
}

void Journal::Log(const LogEntry& entry) {
  storage::Entry stored;
  stored.set_tick(entry.tick);
  if (const auto* batch = std::get_if<AcceptedBatch>(&entry.what)) {
    stored.set_request(batch->request.SerializeAsString());
    Append(stored);
  } else if (const auto* due = std::get_if<DueBatch>(&entry.what)) {
    if (due->refused) outcome_.add_refused_batches(due->place);
  } else {
    const TakenStep& step = std::get<TakenStep>(entry.what);
    replay_time_ += Seconds(step.seconds);
    AddRemovals(step.events, outcome_);
    if (outcome_.ByteSizeLong() == 0) return;
    *stored.mutable_step() = std::exchange(outcome_, {});
    Append(stored);
  }
}

storage::Checkpoint Journal::CheckpointHead(
    const RequestCache& receipts) const {
  storage::Checkpoint head;
  head.set_next_entry(status_.next_entry());
  head.set_journal_has_steps(true);
  receipts.Save(head);
  return head;
}

absl::Status Journal::Checkpoint(const server::Simulation& simulation,
                                 const RequestCache& receipts) {
  const Seconds begun = ThreadTime();
  absl::StatusOr<std::string> snapshot = server::WriteSnapshot(simulation);
  if (!snapshot.ok()) return snapshot.status();
  Checkpoint(*std::move(snapshot), receipts);
  ledger_->checkpoint_time = ThreadTime() - begun;
  return absl::OkStatus();
}

void Journal::Checkpoint(std::string snapshot, const RequestCache& receipts) {
  AbandonCheckpoint();
  outcome_.Clear();
  AddCheckpoint(CheckpointHead(receipts), std::move(snapshot),
                status_.kept_entries(), edit_);
  replay_time_ = {};
}

void Journal::KeepJournal(std::string checkpoint) {
  status_.set_kept_entries(status_.next_entry());
  Put(kKeptCheckpointKey, std::move(checkpoint));
}

void Journal::Submit(Done done) {
  if (deleted_) {
    return Send({}, [gone = NoWorld("world", header_.world()),
                     done = std::move(done)](const absl::Status& status) {
      done(status.ok() ? gone : status);
    });
  }
  if (std::exchange(tick_is_news_, false) || !edit_.empty() ||
      status_.paused() != header_.paused() ||
      status_.stop_reason() != header_.stop_reason()) {
    status_.set_tick(header_.tick());
    Accept();
    Put(kStatusKey, status_.SerializeAsString());
    submitted_at_ = Clock::now();
    // Of two items with one key, this keeps the later.
    edit_.items.merge(deferred_.items);
    edit_.erased.insert(edit_.erased.end(), deferred_.erased.begin(),
                        deferred_.erased.end());
    deferred_ = {};
  } else if (ledger_->unstored_writes == 0) {
    return done(absl::OkStatus());
  }
  Send(std::exchange(edit_, {}), std::move(done));
}

void Journal::Delete(Done done) {
  AbandonCheckpoint();
  if (std::exchange(deleted_, true)) return Submit(std::move(done));
  Send(storage::Edit::Deletion(header_.world()), std::move(done));
}

void Journal::Send(storage::Edit edit, Done done) {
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

void Journal::Follow(const server::Simulation& simulation,
                     const RequestCache& receipts) {
  if (deleted_) return;
  const bool checkpoint_is_due =
      draft_.expired() && !has_deferred() &&
      replay_time_ >
          std::max(kLeastReplay,
                   kReplayOverCheckpoint * ledger_->checkpoint_time.load());
  const bool gone_idle =
      header_.tick() != status_.tick() && simulation.IdleTicks() > 0;
  if (!checkpoint_is_due && !gone_idle) return StoreTickIfDue();
  NoteTick();
  Submit();
  if (checkpoint_is_due) StartCheckpoint(simulation, receipts);
}

uint64_t Journal::AllowTicks(uint64_t wanted, double rate_hz) {
  const auto room_beyond = [&](uint64_t tick) {
    const uint64_t last = tick + static_cast<uint64_t>(rate_hz);
    return last - std::min(last, header_.tick());
  };
  const uint64_t allowed = room_beyond(ledger_->stored_tick);
  if (deleted_ || allowed >= wanted) return wanted;
  if (room_beyond(status_.tick()) == 0) {
    NoteTick();
    Submit();
  }
  return allowed;
}

void Journal::StoreTickIfDue() {
  if (deleted_ || header_.tick() == status_.tick() ||
      Clock::now() - submitted_at_ < kTickStoringPeriod)
    return;
  NoteTick();
  Submit();
}

// A copy takes about as long as a step, and a snapshot ten times that. With no
// memory for them, the journal grows and it is tried again later.
void Journal::StartCheckpoint(const server::Simulation& simulation,
                              const RequestCache& receipts) {
  replay_time_ = {};
  const auto memory =
      services_.memory.Reserve(server::BytesToCopy(simulation) +
                                   server::BytesToWriteSnapshot(simulation),
                               server::BytesOf(simulation.world()));
  if (!memory.ok()) return;
  const auto draft = std::make_shared<Draft>(
      simulation, CheckpointHead(receipts), status_.kept_entries(), *memory);
  draft_ = draft;
  services_.lanes.background.RunSoon([&services = services_, draft,
                                      ledger = ledger_,
                                      name = header_.world()] {
    const auto done = [&services, name](const absl::Status& status) {
      if (status.ok()) return;
      services.metrics.storage_failures.Increment();
      services.log(absl::StrCat(
          "world ", name, ": a checkpoint was not stored: ", status.message()));
    };
    const Seconds begun = ThreadTime();
    auto snapshot = server::WriteSnapshot(draft->simulation);
    ledger->checkpoint_time = ThreadTime() - begun;
    if (!snapshot.ok()) return done(snapshot.status());
    storage::Edit edit = {name};
    AddCheckpoint(draft->head, *std::move(snapshot), draft->first_entry, edit);
    const std::lock_guard lock(draft->mutex);
    if (!draft->abandoned)
      services.store->Submit(
          {ledger, std::move(edit), done, /*optional=*/true});
  });
}

void Journal::AbandonCheckpoint() {
  if (const std::shared_ptr<Draft> draft = draft_.lock()) {
    const std::lock_guard lock(draft->mutex);
    draft->abandoned = true;
  }
}

}  // namespace physd::server
