// Keeps a player far enough ahead of the daemon that each input arrives just
// before its tick. After Timothy Ford, "Overwatch Gameplay Architecture and
// Netcode" (GDC 2017), it gets there by running a little fast or slow.
//
// The clock is the sum of two estimates. The arrival clock is the tick that an
// update would have if it came now, with the least delay of late. The lead is
// how far ahead of that an input must be. Each receipt measures the lead that
// its input would have needed, whatever lead it had, so the clock does not feed
// back into its own measurements.
#ifndef PHYSD_EMBEDDED_PREDICTION_PLAYER_CLOCK_H_
#define PHYSD_EMBEDDED_PREDICTION_PLAYER_CLOCK_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

namespace physd::embedded {

// Times are in seconds.
class PlayerClock {
 public:
  PlayerClock(double round_trip_seconds, double max_lead_seconds)
      : first_lead_seconds_(round_trip_seconds),
        max_lead_seconds_(max_lead_seconds) {}

  // The moment to show, in ticks. It goes back only after Stop.
  double tick() const { return tick_; }
  // Holds it at `tick`, and forgets when updates came. The lead is kept.
  void Stop(uint64_t tick);

  void NoteUpdate(uint64_t tick, double rate_hz, double time);
  // Returns what NoteReceipt needs to know of an input for `tick` that is sent
  // now.
  double StampInput(uint64_t tick) const;
  void NoteReceipt(double stamp, uint64_t next_tick);

  void Advance(uint64_t confirmed_tick, double time);

 private:
  double ArrivalTick() const;
  double Lead() const;

  const double first_lead_seconds_;
  const double max_lead_seconds_;
  double rate_hz_ = 0;
  double tick_ = 0;
  // Of the last Advance, and absent while it is stopped.
  std::optional<double> time_;
  // The time of each recent update, and its tick less the ticks in that time.
  // Only those that no later one exceeds are kept, so the first is the
  // greatest.
  std::deque<std::pair<double, double>> arrivals_;
  // In seconds.
  std::deque<double> needed_leads_;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_PLAYER_CLOCK_H_
