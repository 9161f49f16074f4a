#include "embedded/prediction/player_clock.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace physd::embedded {
namespace {

constexpr double kArrivalWindow = 2;
constexpr size_t kMostLeads = 240;
// With fewer receipts, it does not yet know the jitter, and keeps the lead that
// it was given.
constexpr size_t kLeastLeads = 30;
// It runs at most this much fast or slow. If it is further behind than so many
// seconds, inputs are late already, and it jumps.
constexpr double kMostSlew = 0.1;
constexpr double kMostLag = 0.1;

}  // namespace

void PlayerClock::Stop(uint64_t tick) {
  tick_ = static_cast<double>(tick);
  time_.reset();
  arrivals_.clear();
}

void PlayerClock::NoteUpdate(uint64_t tick, double rate_hz, double time) {
  if (std::exchange(rate_hz_, rate_hz) != rate_hz) arrivals_.clear();
  const double offset = static_cast<double>(tick) - time * rate_hz;
  while (!arrivals_.empty() && arrivals_.back().second <= offset)
    arrivals_.pop_back();
  arrivals_.emplace_back(time, offset);
  while (time - arrivals_.front().first > kArrivalWindow) arrivals_.pop_front();
}

double PlayerClock::ArrivalTick() const {
  return arrivals_.front().second + *time_ * rate_hz_;
}

// An input is sent up to a tick after the clock has passed its tick, which
// takes from its lead.
double PlayerClock::StampInput(uint64_t tick) const {
  return ArrivalTick() - (tick_ - static_cast<double>(tick));
}

void PlayerClock::NoteReceipt(double stamp, uint64_t next_tick) {
  if (needed_leads_.size() == kMostLeads) needed_leads_.pop_front();
  needed_leads_.push_back((static_cast<double>(next_tick) - stamp) / rate_hz_);
}

// The 95th percentile passes over a rare stall. Half of its distance from the
// median, and a tick, cover the rest of steady jitter.
double PlayerClock::Lead() const {
  std::vector<double> leads(needed_leads_.begin(), needed_leads_.end());
  std::ranges::sort(leads);
  double seconds = leads.size() < kLeastLeads ? first_lead_seconds_ : 0;
  if (!leads.empty()) {
    const double high = leads[leads.size() * 95 / 100];
    seconds = std::max(seconds, high + (high - leads[leads.size() / 2]) / 2);
  }
  return seconds * rate_hz_ + 1;
}

void PlayerClock::Advance(uint64_t confirmed_tick, double time) {
  if (arrivals_.empty()) return Stop(confirmed_tick);
  const double passed = std::max(time - time_.value_or(time), 0.0) * rate_hz_;
  const bool was_stopped = !std::exchange(time_, time);
  const double behind = ArrivalTick() + Lead() - (tick_ + passed);
  const bool jumps = was_stopped || behind > std::max(kMostLag * rate_hz_, 2.0);
  const double wanted =
      tick_ + passed +
      (jumps ? behind
             : std::clamp(behind, -kMostSlew * passed, kMostSlew * passed));
  const auto confirmed = static_cast<double>(confirmed_tick);
  tick_ =
      std::max({tick_, confirmed,
                std::min(wanted, confirmed + max_lead_seconds_ * rate_hz_)});
}

}  // namespace physd::embedded
