#ifndef PHYSD_SERVER_RUNTIME_KEEPER_H_
#define PHYSD_SERVER_RUNTIME_KEEPER_H_

#include <functional>
#include <memory>
#include <string>

#include "physd/v1/frame.pb.h"
#include "server/runtime/receipts.h"
#include "server/runtime/services.h"
#include "server/scene/simulation.h"
#include "server/storage/stored.pb.h"

namespace physd::runtime {

// The keys of stored.proto.
inline constexpr char kStatusKey[] = "status";
inline constexpr char kCheckpointKey[] = "checkpoint";
inline constexpr char kStartKey[] = "start";
inline constexpr char kSavePrefix[] = "save/";
std::string JournalKey(uint64_t entry);

storage::Edit EraseWorld(const std::string& name);

// Keeps one durable world in the store. Edits gather until Submit. It is used
// by its world's thread, and never waits for the disk.
class Keeper {
 public:
  // Called on the store's thread.
  using OnFailure = std::function<void(std::shared_ptr<const void> chain,
                                       const absl::Status&, Done)>;

  // `header` is always current. `stored` is what the store has of the world.
  Keeper(Services& services, const v1::Frame& header,
         const storage::Status& stored);
  ~Keeper() { AbandonCheckpoint(); }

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

  void Put(const std::string& key, std::string bytes);
  void Erase(const std::string& key);
  void Log(const v1::ApplyCommandsRequest& request);
  // Replaces the journal.
  void Checkpoint(const scene::Simulation& simulation,
                  const Receipts& receipts);
  void NoteTick() { tick_is_news_ = true; }

  // Calls `done` once all so far is stored, in order.
  void Submit(Done done = [](const absl::Status& /*status*/) {});
  // Later writes are NOT_FOUND.
  void Delete(Done done);

  void CountStep(Seconds time) { replay_time_ += time; }
  // After each frame: stores the tick now and then, and starts a checkpoint in
  // the background when one is worth its cost.
  void Follow(const scene::Simulation& simulation, const Receipts& receipts);
  // False while the next tick would be over a second ahead of the disk.
  bool MayStep(double rate_hz);

 private:
  struct Ledger;
  struct Draft;

  void Send(storage::Edit edit, Done done);
  void StartCheckpoint(const scene::Simulation& simulation,
                       const Receipts& receipts);
  void AbandonCheckpoint();

  Services& services_;
  const v1::Frame& header_;
  OnFailure on_failure_;

  // As last submitted, but for `next_entry`.
  storage::Status status_;
  storage::Edit edit_;
  bool tick_is_news_ = false;
  bool deleted_ = false;
  Time submitted_at_;
  std::shared_ptr<Ledger> ledger_;

  // What a recovery would take, beyond loading the checkpoint.
  Seconds replay_time_{};
  std::weak_ptr<Draft> draft_;
};

}  // namespace physd::runtime

#endif  // PHYSD_SERVER_RUNTIME_KEEPER_H_
