#ifndef PHYSD_SERVER_STREAMING_FRAME_SOURCE_H_
#define PHYSD_SERVER_STREAMING_FRAME_SOURCE_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "physd/v1/frame.pb.h"
#include "server/frames/player_log.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/services.h"
#include "server/sim/simulation.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// What the subscriber groups of one world share.
struct FrameSource {
  // The world has changed.
  void NextSequence() {
    sequence = ++last_sequence;
    sequence_claimed = false;
  }

  // A sequence for a frame of the present, which no other group gets: the
  // change's own for the first to ask, and higher ones after that. So a cursor
  // tells which options made it.
  uint64_t ClaimSequence() {
    return std::exchange(sequence_claimed, true) ? ++last_sequence : sequence;
  }

  void CountSubscribers(int change) {
    subscriber_count += change;
    ++membership_version;
  }

  void WriteHeader(v1::Frame* frame) const {
    frame->set_world(status.name);
    frame->set_epoch(status.epoch);
    frame->set_sequence(sequence);
    frame->set_tick(status.tick);
    frame->set_server_time(ServerTime(status.time));
    frame->set_dropped_ticks(status.dropped_ticks);
    frame->set_paused(status.paused);
    frame->set_overrunning(status.overrunning);
    frame->set_deleted(status.closed);
    if (!status.stop_reason.empty()) frame->set_stop_reason(status.stop_reason);
  }

  // Only its cache of shapes is changed, by standing queries.
  Model& model;
  const Simulation& simulation;
  const WorldStatus& status;
  std::shared_ptr<CostMeter> meter;
  Services& services;

  // Of the world's latest change, and the highest that has been given out.
  uint64_t sequence = 1;
  uint64_t last_sequence = 1;
  bool sequence_claimed = false;

  uint64_t encoded_frames = 0;
  int subscriber_count = 0;
  uint64_t membership_version = 0;

  // Kept only while some group is for players. The piece is that of the latest
  // change.
  PlayerLogWriter player_log;
  std::shared_ptr<const LogPiece> log_piece;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_FRAME_SOURCE_H_
