#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_REQUEST_METER_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_REQUEST_METER_H_

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>

#include "clients/physctl/load/streams/shard_context.h"

namespace physd::physctl::load {

// Times and counts the inputs of one stream, from when each was due until it is
// answered. Thread-safe.
class RequestMeter {
 public:
  // The latest tick that a world is known to have reached, and when that was
  // heard.
  struct KnownTick {
    uint64_t tick = 0;
    double time = 0;
  };

  explicit RequestMeter(const ShardContext& context);

  // Returns the tag for an input that is about to be sent.
  uint64_t Open(const v1::Input& input, double due);
  void Take(const v1::Reply& reply, double now);
  void Take(const v1::Frame& frame, double now);

  bool IsAnswered();
  bool IsAnswered(const std::string& world);
  // Counts the commands and queries that are still waiting as lost, and returns
  // their number.
  uint64_t Abandon();

  KnownTick KnownTickOf(const std::string& world);
  // For a world that has just been started or restored.
  void SetKnownTick(const std::string& world, uint64_t tick);

 private:
  struct Accepted {
    double due;
    // The first that shows it.
    uint64_t tick;
  };
  struct WorldState {
    int unanswered = 0;
    KnownTick known;
    // Of the latest frame.
    uint64_t shown_tick = 0;
    // Commands that wait for a frame to show them.
    std::deque<Accepted> accepted;
  };
  struct Request {
    v1::Input::KindCase kind;
    // Its commands or queries.
    int size;
    double due;
    WorldState* world;
  };

  // `count` of its commands or queries were refused.
  void TakeRefusal(const Request& request, int code, int count);
  void TakeApplied(const Request& request,
                   const v1::ApplyCommandsResponse& applied, double now);
  void TimeShownCommands(WorldState& world, double now);

  Collector& collector_;
  const bool replaying_;
  std::mutex mutex_;
  std::unordered_map<std::string, WorldState> worlds_;
  // By tag.
  std::map<uint64_t, Request> unanswered_;
  uint64_t last_tag_ = 0;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_REQUEST_METER_H_
