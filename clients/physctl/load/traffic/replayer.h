#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_TRAFFIC_REPLAYER_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_TRAFFIC_REPLAYER_H_

#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "clients/physctl/load/streams/stream_set.h"
#include "clients/physctl/load/traffic/due_queue.h"

namespace physd::physctl::load {

// Plays a recording to one daemon's copies of its world, over and over. Within
// one pass the inputs' times are fixed and never wait for an answer.
//
// StartPasses and SendInputs each need a thread, since restoring one copy must
// not delay the inputs of the others. A copy is in one of their queues at a
// time.
class Replayer {
 public:
  // The worlds must be paused. Unless they are `fresh`, they are restored
  // first.
  Replayer(ShardContext& context, std::span<const v1::World> worlds,
           StreamSet& streams, const Timetable& times, bool fresh);

  void StartPasses(const std::stop_token& stop);
  void SendInputs(const std::stop_token& stop);

 private:
  struct Copy {
    std::string name;
    bool needs_restore = false;
    bool running = false;
    // Of the recording's first state.
    uint64_t first_tick = 0;
    double tick_rate_hz = 0;
    // When the present pass began.
    double origin = 0;
    // The index of its next input.
    size_t next = 0;
  };

  void StartPass(size_t index);
  absl::Status Rewind(Copy& copy);
  double NextDue(const Copy& copy) const;
  void Schedule(size_t index);
  // Adds the copy's inputs that are due to their streams, and those to `used`.
  void AddDueInputs(size_t index, std::vector<Stream*>& used);
  v1::Input InputFor(const Copy& copy, Stream& stream) const;

  ShardContext& context_;
  const Recording& recording_;
  StreamSet& streams_;
  const double end_;
  std::vector<Copy> copies_;
  DueQueue starts_;
  DueQueue sends_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_TRAFFIC_REPLAYER_H_
