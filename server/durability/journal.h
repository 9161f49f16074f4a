#ifndef PHYSD_SERVER_DURABILITY_JOURNAL_H_
#define PHYSD_SERVER_DURABILITY_JOURNAL_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/durability/checkpointer.h"
#include "server/durability/contents.h"
#include "server/durability/recovery.h"
#include "server/durability/storage/stored.pb.h"
#include "server/durability/store_writer.h"
#include "server/scheduling/call.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/services.h"
#include "server/sim/command_log.h"
#include "server/sim/simulation.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// Keeps a durable world in the data folder, as a checkpoint and the command log
// since. For any other world it does nothing until the daemon stops, so its
// callers need not ask which they have.
class Journal final : public WorldObserver {
 public:
  Journal(Services& services, const WorldStatus& world,
          const Contents& contents, std::shared_ptr<CostMeter> meter)
      : services_(services),
        world_(world),
        contents_(contents),
        meter_(std::move(meter)) {}

  bool active() const { return stored_ != nullptr; }
  void set_on_failure(StoreWriter::OnFailure on_failure) {
    on_failure_ = std::move(on_failure);
  }

  // Stores the whole world with the next acknowledgement, in place of whatever
  // an earlier world of the name has left. `status` has its options.
  absl::Status Begin(storage::Status status);
  // Goes on from what was just recovered, which is now the world's contents.
  void Resume(Recovered& recovered, bool after_failure);
  // A write has failed, so it ignores the world until Resume. It returns false
  // if that is old news, because the chain has been replaced since.
  bool Suspend(const StoreWriter::Chain& failed);
  // Checkpoints a durable world, or stores another for the daemon's next start.
  // `status` is as for Begin.
  absl::Status StoreLastState(storage::Status status);

  // Calls `done` with `status` once all so far is safe, in order. The world may
  // have gone by then.
  void Acknowledge(const absl::Status& status, Done done);
  // Later acknowledgements are NOT_FOUND.
  void Delete(Done done);

  // Has the next acknowledgement store the tick.
  void NoteTick();
  // Idle ticks have been counted, of which no observer hears.
  void NoteIdleTicks();
  // These are as StoreWriter's.
  uint64_t TicksAllowed(double rate_hz) const;
  void CatchUp(double rate_hz);

  // A save or a restore begins with this, since it may fail. It is empty unless
  // the world is durable.
  absl::StatusOr<std::string> SnapshotToStore(
      const Simulation& simulation) const;
  // Each follows the change to the world's contents.
  void PutSave(const std::string& name, std::string snapshot);
  void EraseSave(const std::string& name);
  void PutStart();
  void PutOwnership();
  void PutRestored(std::string snapshot);

  void OnLogEntry(const LogEntry& entry) override;
  void OnChanges(const Publication& publication) override;

 private:
  struct Stored {
    Stored(Journal& journal, const storage::Status& status)
        : writer(journal.services_, journal.world_, journal.meter_, status,
                 journal.on_failure_),
          checkpointer(journal.services_, journal.contents_, writer) {}

    StoreWriter writer;
    Checkpointer checkpointer;
    // Of the step under way.
    storage::StepOutcome outcome;
    bool suspended = false;
  };

  void Append(const storage::Entry& entry);
  // If it fails, it logs that, and the journal goes on.
  void Checkpoint();

  Services& services_;
  const WorldStatus& world_;
  const Contents& contents_;
  const std::shared_ptr<CostMeter> meter_;
  StoreWriter::OnFailure on_failure_;
  std::unique_ptr<Stored> stored_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_DURABILITY_JOURNAL_H_
