#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_FRAME_METER_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_FRAME_METER_H_

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "clients/physctl/load/results/world_reading.h"
#include "clients/physctl/load/streams/daemon_clock.h"
#include "clients/physctl/load/streams/shard_context.h"

namespace physd::physctl::load {

// Times and counts the frames of one stream. Thread-safe.
class FrameMeter {
 public:
  // `whole_worlds` are those that the stream watches whole from the start,
  // which must be paused.
  FrameMeter(const ShardContext& context, const DaemonClock& clock,
             std::span<const v1::World> whole_worlds);

  void Take(const v1::Frame& frame, double now);

  // These three are about the whole worlds.
  bool HasBegun();
  bool HasCaughtUp(const WorldReadings& paused);
  void CountMissingEvents(const WorldReadings& paused);

 private:
  struct Watched {
    bool begun = false;
    bool paused = true;
    uint64_t tick = 0;
    uint64_t sequence = 0;
    // On the scale of World.event_count.
    uint64_t events = 0;
  };

  void TimeTicks(const v1::Frame& frame, const Watched& world, double now,
                 Totals& totals) const;

  Collector& collector_;
  const DaemonClock& clock_;
  // A recording's subscribers filter, and its worlds start over, so their
  // events cannot be checked against the worlds' own counts.
  const bool checks_events_;
  // The period of a world that has a frame for every tick, or else 0.
  double steady_period_ = 0;
  std::vector<std::string> whole_worlds_;
  std::mutex mutex_;
  std::unordered_map<std::string, Watched> worlds_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_FRAME_METER_H_
