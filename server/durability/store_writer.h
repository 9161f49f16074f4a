#ifndef PHYSD_SERVER_DURABILITY_STORE_WRITER_H_
#define PHYSD_SERVER_DURABILITY_STORE_WRITER_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "server/durability/storage/database.h"
#include "server/durability/storage/store.h"
#include "server/durability/storage/stored.pb.h"
#include "server/scheduling/call.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/services.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// Writes one world's items to the store, in order. Edits gather until Submit.
// It is used in the world's turns, and never waits for the disk.
class StoreWriter {
 public:
  // These writes build on each other. The store's thread reports through it.
  struct Chain : storage::Store::Chain {
    std::atomic<uint64_t> stored_tick = 0;
    // A write that fails stays among them.
    std::atomic<int> unstored_writes = 0;
  };

  // Called on the store's thread. It must call the Done, once the world has
  // been put back.
  using OnFailure = std::function<void(std::shared_ptr<const Chain>,
                                       const absl::Status&, Done)>;

  // `stored` is what the store has of the world. `on_failure` may be set later.
  StoreWriter(Services& services, const WorldStatus& world,
              std::shared_ptr<CostMeter> meter, const storage::Status& stored,
              const OnFailure& on_failure);

  const std::shared_ptr<Chain>& chain() const { return chain_; }
  bool deleted() const { return deleted_; }
  // What the next Submit will store.
  storage::Edit& edit() { return edit_; }
  storage::Status& status() { return status_; }

  void Append(const storage::Entry& entry);

  // Leaves the world's pause unstored until there is something else to write.
  void DeferPause();
  // Likewise for the edits so far.
  void DeferEdits() { deferred_ = std::exchange(edit_, {}); }
  bool has_deferred() const { return !deferred_.empty(); }

  // Has the next Submit store the tick, even if nothing else has changed.
  void NoteTick() { tick_is_news_ = true; }
  void StoreTick();
  // Does so unless that was done lately.
  void StoreTickIfDue();

  // Calls `done` once all so far is stored, in order.
  void Submit(Done done = [](const absl::Status& /*status*/) {});
  // Later writes are NOT_FOUND.
  void Delete(Done done);

  // A world may run a second ahead of the disk. This is how many more ticks
  // that leaves it.
  uint64_t TicksAllowed(double rate_hz) const;
  // Sees that the disk catches up with a world that it holds back.
  void CatchUp(double rate_hz);

 private:
  uint64_t TicksBeyond(uint64_t tick, double rate_hz) const;
  void Send(storage::Edit edit, Done done);

  Services& services_;
  const WorldStatus& world_;
  const std::shared_ptr<CostMeter> meter_;
  const OnFailure& on_failure_;
  const std::shared_ptr<Chain> chain_ = std::make_shared<Chain>();
  storage::Status status_;
  storage::Edit edit_;
  storage::Edit deferred_;
  bool tick_is_news_ = false;
  bool deleted_ = false;
  Time submitted_at_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_DURABILITY_STORE_WRITER_H_
