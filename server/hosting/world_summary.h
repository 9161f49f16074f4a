#ifndef PHYSD_SERVER_HOSTING_WORLD_SUMMARY_H_
#define PHYSD_SERVER_HOSTING_WORLD_SUMMARY_H_

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>

#include "physd/v1/world.pb.h"
#include "server/formats/saves.h"
#include "server/hosting/load_tracker.h"
#include "server/hosting/observed_world.h"
#include "server/hosting/pacer.h"
#include "server/hosting/world_options.h"
#include "server/scheduling/tick_clock.h"
#include "server/streaming/publisher.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// A world's description as of its last turn or write, which any thread can read
// without waiting for a step.
class WorldSummary final : public WorldObserver {
 public:
  // What it is made from.
  struct Parts {
    const ObservedWorld& world;
    const Pacer& pacer;
    const Publisher& publisher;
    const LoadTracker& load;
    const Saves& saves;
  };

  WorldSummary(const WorldOptions& options, const Parts& parts);

  // In the world's turn.
  void Update();
  void UpdateOwnership();
  void OnChanges(const Publication& publication) override {
    settings_are_stale_ |= publication.changes->settings;
  }
  void OnReplaced() override;

  // From any thread.
  uint64_t epoch() const { return epoch_; }
  absl::Status CheckFence(uint64_t given) const;
  // An empty value fits any.
  bool HasLabels(const LabelMap& labels) const;
  void Describe(v1::World* message) const;

 private:
  // These need the mutex.
  void UpdateStatus();
  void UpdateContents();

  const Parts parts_;
  bool settings_are_stale_ = true;
  std::atomic<uint64_t> epoch_;
  std::atomic<uint64_t> fence_ = 0;

  mutable std::mutex mutex_;
  v1::World message_;
  // From these a reader works out the tick of a world with nothing awake, which
  // has no turns, and whether one that should be ticking is stuck in a turn.
  std::optional<TickClock> clock_;
  uint64_t skippable_ticks_ = 0;
  bool ticking_ = false;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_WORLD_SUMMARY_H_
