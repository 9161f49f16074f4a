#ifndef PHYSD_EMBEDDED_PREDICTION_OWN_INPUTS_H_
#define PHYSD_EMBEDDED_PREDICTION_OWN_INPUTS_H_

#include <cstdint>
#include <deque>
#include <optional>

#include "embedded/prediction/player_clock.h"
#include "physd/v1/player.pb.h"
#include "server/sim/commands/batch.h"

namespace physd::embedded {

// The player's inputs that the confirmed world does not have yet.
class OwnInputs {
 public:
  uint64_t late_count() const { return late_count_; }
  void Clear() {
    pending_.clear();
    applied_.reset();
  }

  void Add(uint64_t tick, const server::Commands& commands, double stamp);
  // The daemon has one.
  void Acknowledge(const v1::InputReceipt& receipt, PlayerClock& clock);
  // It has all of these, and it is not known when they arrived.
  void AcknowledgeUpTo(uint64_t tick);
  // Drops what a world at `tick` has, and what has been lost. An exact one has
  // an input from its arrival, in its queue.
  void DropConfirmed(uint64_t tick, bool exact, double rate_hz);

  // Adds those to apply before step `tick`. The `first` step of a replay also
  // gets those that are overdue, since the daemon will apply them as they
  // arrive.
  void ListFor(uint64_t tick, bool first, server::Commands& commands) const;
  // For a world that is not exact: the steering that was in force at its
  // `tick`.
  void ListSteering(uint64_t tick, server::Commands& commands) const;

 private:
  struct Input {
    uint64_t tick = 0;
    server::Commands commands;
    // See PlayerClock::StampInput.
    double stamp = 0;
    // Once the daemon has it, the first step that sees it.
    std::optional<uint64_t> due;
  };

  // In order of tick.
  std::deque<Input> pending_;
  // The last that a confirmed step has seen, of those that had any command.
  std::optional<Input> applied_;
  uint64_t late_count_ = 0;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_OWN_INPUTS_H_
