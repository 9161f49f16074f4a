#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_SUBSCRIBER_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_SUBSCRIBER_H_

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <unordered_map>

#include "clients/physctl/load/daemon_clock.h"
#include "clients/physctl/load/measures.h"
#include "clients/physctl/load/plan.h"
#include "physd/client.h"

namespace physd::physctl::load {

// One stream, which watches some worlds of one shard and may command them.
class Subscriber {
 public:
  using Worlds = std::map<std::string, v1::World>;

  // The worlds must be paused, and as they were made.
  Subscriber(const Client& client, const Plan& plan,
             std::span<const v1::World> worlds, const DaemonClock& clock,
             Recorder& recorder, bool counts_drops);
  ~Subscriber();

  // Sends each world a command for the body. `due` is when it should have.
  void Command(std::span<const std::string> worlds, uint64_t body, double due);
  void Cancel();

  // These three are also true once the stream has ended.
  bool HasBegun();
  bool IsAnswered();
  bool HasCaughtUp(const Worlds& paused);
  // Adds its events, and the commands that are still waiting, to the result.
  void Settle(const Worlds& paused, Result& result);

 private:
  struct Pending {
    double due;
    // The first that shows it.
    uint64_t tick;
  };
  struct Watched {
    bool begun = false;
    bool paused = true;
    uint64_t tick = 0;
    uint64_t sequence = 0;
    uint64_t dropped_ticks = 0;
    // On the scale of World.event_count.
    uint64_t events = 0;
    std::deque<Pending> accepted;
  };
  struct Sent {
    double due;
    Watched* world;
  };

  void Read();
  void Take(const v1::Reply& reply, double now);
  void Take(const v1::Frame& frame, double now);
  void Time(const v1::Frame& frame, const Watched& world, double now,
            Tally& tally) const;
  static void Answer(Watched& world, double now, Tally& tally);

  ExchangeStream stream_;
  const DaemonClock& clock_;
  Recorder& recorder_;
  const double period_;
  const bool always_awake_;
  const bool counts_drops_;

  std::mutex mutex_;
  std::unordered_map<std::string, Watched> worlds_;
  // By tag, those with no reply yet.
  std::map<uint64_t, Sent> sent_;
  uint64_t last_tag_ = 0;
  bool ended_ = false;
  bool cancelled_ = false;
  std::jthread reader_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_SUBSCRIBER_H_
