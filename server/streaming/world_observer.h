#ifndef PHYSD_SERVER_STREAMING_WORLD_OBSERVER_H_
#define PHYSD_SERVER_STREAMING_WORLD_OBSERVER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "server/scheduling/clock.h"
#include "server/sim/changes.h"
#include "server/sim/command_log.h"

namespace physd::server {

// Whose a world is. See v1::World.
struct Ownership {
  std::string owner;
  uint64_t fence = 0;
  std::map<std::string, std::string> labels;
};

// What the daemon knows of a world beyond its simulation.
struct WorldStatus {
  std::string name;
  uint64_t epoch = 0;
  uint64_t tick = 0;
  uint64_t dropped_ticks = 0;
  uint64_t event_count = 0;
  // When the latest tick was due or, while paused, when it last changed.
  Time time;
  bool paused = true;
  bool overrunning = false;
  // It has been deleted, or the daemon is stopping.
  bool closed = false;
  // Why the daemon paused it, if it did.
  std::string stop_reason;
  Ownership ownership;
};

using SharedChanges = std::shared_ptr<const Changes>;

// All that has changed since the last publication. If nothing has, it is the
// status that is news.
struct Publication {
  SharedChanges changes;
  // For its frames.
  Time deadline;
  // Another tick will follow, so those who want only some ticks may wait.
  bool more_to_come = false;
  // If this is not OK, the daemon has just stopped the world for this reason.
  absl::Status stop;
  // False if that cut a step short, which the command log cannot repeat.
  bool replayable = true;
  // A tick with nothing awake, which only some subscribers want.
  bool idle = false;
};

// Follows one world. Each call comes in one of the world's turns, and must not
// wait for a socket or a disk.
class WorldObserver {
 public:
  virtual ~WorldObserver() = default;

  virtual void OnLogEntry(const LogEntry& /*entry*/) {}
  virtual void OnChanges(const Publication& /*publication*/) {}
  // A restore replaces the world between these two, and begins a new epoch.
  virtual void OnReplacing() {}
  virtual void OnReplaced() {}
  // The last call. `reason` is OK if the world was deleted.
  virtual void OnClose(const absl::Status& /*reason*/) {}
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_WORLD_OBSERVER_H_
