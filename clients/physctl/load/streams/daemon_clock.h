#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_DAEMON_CLOCK_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_DAEMON_CLOCK_H_

#include <atomic>
#include <string>
#include <thread>

#include "clients/physctl/load/streams/first_failure.h"
#include "physd/client.h"

namespace physd::physctl::load {

// Follows a daemon's clock by Cristian's method: a reading is taken to be from
// the middle of its round trip, and the quickest trip is trusted most.
class DaemonClock {
 public:
  // `world` picks the shard.
  DaemonClock(const Client& client, const std::string& world,
              FirstFailure& failure);
  ~DaemonClock();

  bool is_set() const { return set_; }
  // As Now() would give it.
  double ToLocal(double server_time) const { return server_time + offset_; }

 private:
  void Follow(const std::stop_token& stop, FirstFailure& failure);

  ExchangeStream stream_;
  std::atomic<double> offset_ = 0;
  std::atomic<bool> set_ = false;
  std::jthread follower_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_DAEMON_CLOCK_H_
