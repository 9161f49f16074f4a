#ifndef PHYSD_SERVER_HOSTING_PACER_H_
#define PHYSD_SERVER_HOSTING_PACER_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "physd/executor.h"
#include "server/durability/journal.h"
#include "server/hosting/next_step.h"
#include "server/hosting/observed_world.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/services.h"
#include "server/scheduling/tick_clock.h"
#include "server/scheduling/tick_phases.h"
#include "server/sim/command_log.h"
#include "server/streaming/publisher.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// Steps a running world in real time. It must be the world's first observer,
// since it sets the time that the others see.
class Pacer final : public WorldObserver {
 public:
  Pacer(ObservedWorld& world, Journal& journal, const Publisher& publisher,
        Services& services)
      : world_(world),
        journal_(journal),
        publisher_(publisher),
        services_(services) {}

  // Absent while the world is paused or closed.
  const std::optional<TickClock>& clock() const { return clock_; }
  // Whether it is running, and its next tick will make a frame.
  bool ticking() const { return clock_ && UnwantedTicks() == 0; }
  // How many ticks could be counted without a step.
  uint64_t SkippableTicks() const;
  NextStep next_step() const;

  // Counts the ticks that have passed with nothing awake.
  void SkipIdleTicks();
  // Does nothing if none is due.
  void TakeDueTick(Executor& executor);

  void OnLogEntry(const LogEntry& entry) override;
  void OnChanges(const Publication& /*publication*/) override { Follow(); }
  void OnReplaced() override;
  void OnClose(const absl::Status& /*reason*/) override { Follow(); }

 private:
  // How many of the coming ticks would change nothing, and make no frame.
  uint64_t UnwantedTicks() const;
  // Starts, stops or retunes the clock to suit the world, and updates its
  // status.
  void Follow();
  // When an idle world must next look at its clock.
  Time NextIdleTurn(uint64_t idle_ticks) const;
  void WaitForDisk();
  void DropLateTicks();
  // What the world's turns and sockets have taken since the last call.
  Seconds TakeOwnTime();
  void RestartMean();

  ObservedWorld& world_;
  Journal& journal_;
  const Publisher& publisher_;
  Services& services_;
  std::optional<TickClock> clock_;
  TickPhases::Phase phase_;
  // It does not step before this, to let the disk catch up.
  Time held_until_ = Time::min();
  // Of recent ticks, with the edits and queries that came between them.
  Seconds mean_tick_time_{};
  Seconds own_time_{};
  // Until then, it counts as dropping ticks.
  Time dropping_until_ = Time::min();
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_PACER_H_
