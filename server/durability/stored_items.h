// The items of storage/stored.proto, to and from a world.
#ifndef PHYSD_SERVER_DURABILITY_STORED_ITEMS_H_
#define PHYSD_SERVER_DURABILITY_STORED_ITEMS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/durability/storage/store.h"
#include "server/durability/storage/stored.pb.h"
#include "server/scheduling/call.h"
#include "server/sim/changes.h"

namespace physd::server {

inline constexpr char kStatusKey[] = "status";
inline constexpr char kCheckpointKey[] = "checkpoint";
inline constexpr char kKeptCheckpointKey[] = "kept_checkpoint";
inline constexpr char kStartKey[] = "start";
inline constexpr char kSavePrefix[] = "save/";
std::string JournalKey(uint64_t entry);

// Erases all the items of a world that is not being hosted.
void EraseStored(storage::Store& store, const std::string& world, Done done);

// A serialised Checkpoint: `head`, which has no snapshot, with this one.
std::string JoinCheckpoint(const storage::Checkpoint& head,
                           std::string snapshot);
// The reverse. Returns the snapshot, or nothing if the item is malformed.
std::optional<std::string_view> SplitCheckpoint(std::string_view item,
                                                storage::Checkpoint& head);

// Lists what the events say a step took out of the world.
void AddRemovals(std::span<const TimedEvent> events,
                 storage::StepOutcome& outcome);

}  // namespace physd::server

#endif  // PHYSD_SERVER_DURABILITY_STORED_ITEMS_H_
