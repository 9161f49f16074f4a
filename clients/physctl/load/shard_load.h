#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_SHARD_LOAD_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_SHARD_LOAD_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <thread>

#include "clients/physctl/load/daemon_counters.h"
#include "clients/physctl/load/streams/stream_set.h"
#include "clients/physctl/load/traffic/senders.h"
#include "clients/physctl/load/world_set.h"

namespace physd::physctl::load {

// One daemon's part of a run. It has a thread of its own, so the other daemons'
// load goes on while this one is away, and it brings its own back afterwards.
class ShardLoad {
 public:
  ShardLoad(const Plan& plan, const ClientOptions& options,
            const Client& client, Collector& collector,
            std::optional<uint32_t> shard);
  ~ShardLoad();

  void AddWorld(const v1::World& world) { worlds_.Add(world); }
  // Opens the streams, once every world has been added.
  absl::Status Connect();
  // Lets the copies of a scene run. Those of a recording start one by one,
  // later.
  absl::Status Resume();
  // `movers` are the ids of a scene's bodies that are not static.
  void Start(const Timetable& times, std::span<const uint64_t> movers);
  // After Stop it lets the last answers and events arrive, and counts those
  // that do not. Join waits for that.
  void Stop() { thread_.request_stop(); }
  void Join() { thread_ = {}; }

  DaemonCounters& counters() { return counters_; }
  // Valid from Connect until Start.
  size_t stream_count() { return streams_->all().size(); }

 private:
  void Run(std::span<const uint64_t> movers, const std::stop_token& stop);
  // These three return false if the daemon is lost or stays away.
  bool RunUntilStopped(const std::stop_token& stop);
  bool Finish();
  bool RideOutLoss(const std::stop_token& stop);
  // Returns how many commands and queries had no answer.
  uint64_t Disconnect();
  void CountCosts(const WorldReadings& last);
  // Waits for as long as a call may take, or until the daemon is lost.
  bool Await(const std::function<bool()>& condition);

  ShardContext context_;
  const std::optional<uint32_t> shard_;
  Timetable times_;
  WorldSet worlds_;
  DaemonCounters counters_;
  // From the start of the measurement, or from the last recovery.
  WorldReadings first_readings_;
  std::optional<StreamSet> streams_;
  std::optional<Senders> senders_;
  std::jthread thread_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_SHARD_LOAD_H_
