#include "server/durability/checkpointer.h"

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "server/base/memory_limit.h"
#include "server/durability/storage/database.h"
#include "server/durability/stored_items.h"
#include "server/formats/snapshot.h"
#include "server/scheduling/work_class.h"
#include "server/sim/footprint.h"
#include "server/sim/simulation.h"

namespace physd::server {
namespace {

// It takes the place of the entries from `first_entry` on.
void AddCheckpoint(const storage::Checkpoint& head, std::string snapshot,
                   uint64_t first_entry, storage::Edit& edit) {
  const std::string first = JournalKey(first_entry);
  const std::string end = JournalKey(head.next_entry());
  edit.erased.emplace_back(first, end);
  edit.items.erase(edit.items.lower_bound(first), edit.items.lower_bound(end));
  edit.items[kCheckpointKey] = JoinCheckpoint(head, std::move(snapshot));
}

absl::StatusOr<std::string> WriteTimed(const Simulation& simulation,
                                       std::atomic<Seconds>& time) {
  const Seconds begun = ThreadTime();
  absl::StatusOr<std::string> snapshot = WriteSnapshot(simulation);
  time = ThreadTime() - begun;
  return snapshot;
}

}  // namespace

// A checkpoint that is being made in the background.
struct Checkpointer::Copy {
  Simulation simulation;
  storage::Checkpoint head;
  uint64_t first_entry;
  Reservation memory;
  std::mutex mutex;
  bool abandoned = false;
};

// It is due once replaying would take so many times as long as making the last
// one did, which bounds both the overhead and the recovery.
bool Checkpointer::due() const {
  constexpr double kReplayOverCheckpoint = 25;
  constexpr Seconds kLeastReplay(0.05);
  return under_way_.expired() && !writer_.has_deferred() &&
         replay_time_ >
             std::max(kLeastReplay, kReplayOverCheckpoint * last_time_->load());
}

storage::Checkpoint Checkpointer::Head() const {
  storage::Checkpoint head;
  head.set_next_entry(writer_.status().next_entry());
  head.set_journal_has_steps(true);
  contents_.requests.Save(head);
  return head;
}

absl::Status Checkpointer::MakeNow() {
  absl::StatusOr<std::string> snapshot =
      WriteTimed(*contents_.simulation, *last_time_);
  if (!snapshot.ok()) return snapshot.status();
  Put(*std::move(snapshot));
  return absl::OkStatus();
}

void Checkpointer::Put(std::string snapshot) {
  Abandon();
  AddCheckpoint(Head(), std::move(snapshot), writer_.status().kept_entries(),
                writer_.edit());
  replay_time_ = {};
}

// A copy takes about as long as a step, and a snapshot ten times that. With no
// memory for them, the journal grows and it is tried again later.
void Checkpointer::StartInBackground(const std::string& name,
                                     const std::shared_ptr<CostMeter>& meter) {
  const Simulation& simulation = *contents_.simulation;
  replay_time_ = {};
  const auto memory = services_.memory.Reserve(
      BytesToCopy(simulation) + BytesToWriteSnapshot(simulation),
      BytesOf(simulation.world()));
  if (!memory.ok()) return;
  const auto copy = std::make_shared<Copy>(
      simulation, Head(), writer_.status().kept_entries(), *memory);
  under_way_ = copy;
  const auto done = [&services = services_, name](const absl::Status& status) {
    if (status.ok()) return;
    services.metrics.storage_failures.Increment();
    services.Log(
        name, absl::StrCat("a checkpoint was not stored: ", status.message()));
  };
  services_.lanes[Lane::kBulk].RunSoon([copy, done, meter, name,
                                        store = services_.store,
                                        chain = writer_.chain(),
                                        time = last_time_] {
    const CostScope cost(*meter, Activity::kStore, Place::kBackground);
    auto snapshot = WriteTimed(copy->simulation, *time);
    if (!snapshot.ok()) return done(snapshot.status());
    storage::Edit edit = {name};
    AddCheckpoint(copy->head, *std::move(snapshot), copy->first_entry, edit);
    const std::lock_guard lock(copy->mutex);
    if (!copy->abandoned)
      store->Submit({chain, std::move(edit), done, /*optional=*/true, meter});
  });
}

void Checkpointer::Abandon() {
  if (const std::shared_ptr<Copy> copy = under_way_.lock()) {
    const std::lock_guard lock(copy->mutex);
    copy->abandoned = true;
  }
}

}  // namespace physd::server
