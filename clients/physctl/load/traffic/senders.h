#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_TRAFFIC_SENDERS_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_TRAFFIC_SENDERS_H_

#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "clients/physctl/load/traffic/replayer.h"

namespace physd::physctl::load {

// The threads that send one daemon its inputs: a recording's, or else commands
// that wake a scene's bodies. Destroying it waits for them, so cancel the
// streams first.
class Senders {
 public:
  // `movers` are the ids of a scene's bodies that are not static. The worlds
  // are `fresh` if they have never run.
  Senders(ShardContext& context, std::span<const v1::World> worlds,
          StreamSet& streams, std::span<const uint64_t> movers,
          const Timetable& times, bool fresh);

  void Stop();
  bool have_stopped() const { return running_ == 0; }

 private:
  void Spawn(std::function<void(const std::stop_token&)> send);

  std::optional<Replayer> replayer_;
  std::atomic<int> running_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_TRAFFIC_SENDERS_H_
