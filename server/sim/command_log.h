// The one log of what is done to a world. A world's snapshot and the entries
// after it give the same bits again, so the disk's journal, recordings and
// players' updates are all written from it. A reader keeps what it needs of an
// entry, which lasts only for the call.
#ifndef PHYSD_SERVER_SIM_COMMAND_LOG_H_
#define PHYSD_SERVER_SIM_COMMAND_LOG_H_

#include <cstdint>
#include <span>
#include <variant>

#include "absl/functional/function_ref.h"
#include "physd/v1/command.pb.h"
#include "physd/v1/scene.pb.h"
#include "server/sim/changes.h"

namespace physd::server {

// See v1::ApplyCommandsRequest::player.
inline constexpr uint32_t kMostPlayers = 4096;

// A client's batch was applied, or was queued for a later tick.
struct AcceptedBatch {
  const v1::ApplyCommandsRequest& request;
  bool queued = false;
};

// The tick of a queued batch or of a script's entry has come.
struct DueBatch {
  const v1::ScriptEntry& entry;
  // Among those of its tick, from zero.
  uint32_t place = 0;
  // If so, it changed nothing.
  bool refused = false;
};

struct TakenStep {
  // They say what the step took out of the world.
  std::span<const TimedEvent> events;
  // The engine's wall time.
  double seconds = 0;
};

struct LogEntry {
  // The number of steps that had been taken before it.
  uint64_t tick = 0;
  std::variant<AcceptedBatch, DueBatch, TakenStep> what;
};

using CommandLog = absl::FunctionRef<void(const LogEntry&)>;

// For a caller that keeps no log.
inline constexpr auto kNoLog = [](const LogEntry& /*entry*/) {};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMAND_LOG_H_
