#ifndef PHYSD_SERVER_DURABILITY_JOURNAL_H_
#define PHYSD_SERVER_DURABILITY_JOURNAL_H_

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "physd/v1/frame.pb.h"
#include "server/durability/request_cache.h"
#include "server/durability/saves.h"
#include "server/durability/storage/stored.pb.h"
#include "server/scheduling/services.h"
#include "server/sim/simulation.h"

namespace physd::server {

// Keeps one durable world in the store. Edits gather until Submit. It is used
// by its world's thread, and never waits for the disk.
class Journal {
 public:
  // Called on the store's thread.
  using OnFailure = std::function<void(std::shared_ptr<const void> chain,
                                       const absl::Status&, Done)>;

  // `header` is always current. `stored` is what the store has of the world.
  Journal(Services& services, const v1::Frame& header,
          const storage::Status& stored);
  ~Journal() { AbandonCheckpoint(); }

  // It must call the Done, once the world has been put back.
  void set_on_failure(OnFailure on_failure) {
    on_failure_ = std::move(on_failure);
  }
  // Whether a failure is news, rather than the fate of a write behind it.
  bool IsCurrent(const void* chain) const { return chain == ledger_.get(); }
  // After the world has been put back as `stored` says.
  void Restart(const storage::Status& stored);
  // Leaves the world's pause unstored until there is something else to write.
  void Accept() {
    status_.set_paused(header_.paused());
    status_.set_stop_reason(header_.stop_reason());
  }

  // Begins with no item, whatever an earlier world of the name has left.
  void EraseAll() { edit_.erases_all = true; }
  void Put(const std::string& key, std::string bytes);
  // `saves` has had the change.
  void PutSave(const std::string& name, std::string snapshot,
               const Saves& saves);
  void EraseSave(const std::string& name, const Saves& saves);
  void Log(const LogEntry& entry);

  // Replaces the journal with a snapshot of the world as it is.
  absl::Status Checkpoint(const server::Simulation& simulation,
                          const RequestCache& receipts);
  void Checkpoint(std::string snapshot, const RequestCache& receipts);
  // Spares the journal so far from any checkpoint, for an operator to look at.
  void KeepJournal(std::string checkpoint);
  // Leaves the edits so far unstored until there is something else to write.
  void Defer() { deferred_ = std::exchange(edit_, {}); }
  bool has_deferred() const { return !deferred_.empty(); }
  void NoteTick() { tick_is_news_ = true; }

  // Calls `done` once all so far is stored, in order.
  void Submit(Done done = [](const absl::Status& /*status*/) {});
  // Later writes are NOT_FOUND.
  void Delete(Done done);

  void RequestCheckpoint() { replay_time_ = Seconds::max(); }
  // After each frame: stores the tick now and then, and starts a checkpoint in
  // the background when one is worth its cost.
  void Follow(const server::Simulation& simulation,
              const RequestCache& receipts);
  // How many of the `wanted` ticks may pass, which is up to a second beyond the
  // disk. If that is not all of them, it sees that the disk catches up.
  uint64_t AllowTicks(uint64_t wanted, double rate_hz);
  // Stores the tick, unless that was done lately.
  void StoreTickIfDue();

 private:
  struct Ledger;
  struct Draft;

  void Append(const storage::Entry& entry);
  storage::Checkpoint CheckpointHead(const RequestCache& receipts) const;
  void Send(storage::Edit edit, Done done);
  void StartCheckpoint(const server::Simulation& simulation,
                       const RequestCache& receipts);
  void AbandonCheckpoint();

  Services& services_;
  const v1::Frame& header_;
  OnFailure on_failure_;

  // As last submitted, but for `next_entry`.
  storage::Status status_;
  storage::Edit edit_;
  storage::Edit deferred_;
  // Of the step under way.
  storage::StepOutcome outcome_;
  bool tick_is_news_ = false;
  bool deleted_ = false;
  Time submitted_at_;
  std::shared_ptr<Ledger> ledger_;

  // What a recovery would take, beyond loading the checkpoint.
  Seconds replay_time_{};
  std::weak_ptr<Draft> draft_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_DURABILITY_JOURNAL_H_
