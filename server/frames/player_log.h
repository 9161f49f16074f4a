// The command log in the compact form that players follow. Most of it is each
// player's input, which differs little from one tick to the next, so a batch is
// written as its difference from the same player's last.
//
// A record starts with a varint, whose lowest two bits are its kind and whose
// rest is a number n:
//
//   0  n steps were taken.
//   1  The same. The low four bytes of the state's hash then follow.
//   2  Player n's last batch was accepted again. A varint follows for its tick:
//      0 for none, or one more than the zigzag of its lead on the next step.
//   3  Likewise a new batch. Three more varints follow: how many bytes it keeps
//   of
//      the last one's start, how many of its end, and how many come between.
//      Those come last.
//
// A batch is a serialised ApplyCommandsRequest with only its commands and their
// options. Batches appear when they are accepted, so a player's world has the
// same queue as the daemon's.
#ifndef PHYSD_SERVER_FRAMES_PLAYER_LOG_H_
#define PHYSD_SERVER_FRAMES_PLAYER_LOG_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "physd/v1/player.pb.h"
#include "physd/world.h"
#include "server/sim/changes.h"
#include "server/sim/command_log.h"

namespace physd::server {

// By player, where 0 is the game itself.
using LastBatches = std::map<uint32_t, v1::LastBatch>;

class PlayerLogWriter {
 public:
  // Where the next piece will begin.
  uint64_t sealed_position() const { return piece_.position; }
  const LastBatches& last_batches() const { return last_batches_; }

  // For a world that it has not been following. Readers need a new start.
  void Restart(uint64_t tick);
  void Add(const LogEntry& entry);
  // Logs the steps up to `tick`, and returns the position after them.
  uint64_t CatchUp(uint64_t tick);
  // Ends a piece at the world's present. A piece is never empty.
  std::shared_ptr<const LogPiece> Seal(const World& world, bool with_hash);

 private:
  LogPiece piece_;
  uint64_t tick_ = 0;
  LastBatches last_batches_;
};

// Either some steps or a batch.
struct PlayerLogRecord {
  uint64_t steps = 0;
  // After the steps.
  std::optional<uint32_t> hash;
  // With its `player` and `tick`.
  std::optional<v1::ApplyCommandsRequest> batch;
};

class PlayerLogReader {
 public:
  explicit PlayerLogReader(const v1::PlayerStart& start);

  // Takes the first record off `log`, for a world that has taken `tick` steps.
  absl::StatusOr<PlayerLogRecord> Take(std::string_view& log, uint64_t tick);

 private:
  LastBatches last_batches_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_PLAYER_LOG_H_
