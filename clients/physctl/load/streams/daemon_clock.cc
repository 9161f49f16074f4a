#include "clients/physctl/load/streams/daemon_clock.h"

#include <limits>

#include "clients/physctl/base/clock.h"

namespace physd::physctl::load {
namespace {

// Taken one after another, before the load starts.
constexpr int kFirstReadings = 20;
constexpr double kSecondsBetweenReadings = 0.5;
// How fast two machines' clocks may part, which ages the best reading.
constexpr double kDrift = 50e-6;

}  // namespace

DaemonClock::DaemonClock(const Client& client, const std::string& world,
                         FirstFailure& failure)
    : stream_(client.Exchange(world)),
      follower_([this, &failure](const std::stop_token& stop) {
        Follow(stop, failure);
      }) {}

DaemonClock::~DaemonClock() {
  follower_.request_stop();
  stream_.Cancel();
}

void DaemonClock::Follow(const std::stop_token& stop, FirstFailure& failure) {
  v1::ExchangeRequest request;
  request.add_inputs();
  double error = std::numeric_limits<double>::infinity();
  for (int readings = 1;; ++readings) {
    const double sent = Now();
    stream_.Send(request);
    const std::optional<v1::Output> output = stream_.Next();
    if (stop.stop_requested()) return;
    if (!output) return failure.Note(stream_.status());
    const double half_trip = (Now() - sent) / 2;
    if (half_trip < error) {
      error = half_trip;
      offset_ = sent + half_trip - output->reply().server_time();
    }
    if (readings < kFirstReadings) continue;
    set_ = true;
    if (!SleepUntil(Now() + kSecondsBetweenReadings, stop)) return;
    error += kDrift * kSecondsBetweenReadings;
  }
}

}  // namespace physd::physctl::load
