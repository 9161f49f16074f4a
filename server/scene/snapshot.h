// Worlds to and from scenes, snapshot files and recordings. A world's changes
// must have been taken before it is written.
#ifndef PHYSD_SERVER_SCENE_SNAPSHOT_H_
#define PHYSD_SERVER_SCENE_SNAPSHOT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/scene/simulation.h"

namespace physd::scene {

// A snapshot file is these bytes, and then a serialised v1::Snapshot.
inline constexpr std::string_view kSnapshotMagic = "physdsnp";

// A serialised Scene, with the queued batches as its script.
absl::StatusOr<std::string> ExportScene(const Simulation& simulation);
// The file may be longer than a message can be. The caller sees to the memory;
// see BytesToWriteSnapshot.
absl::StatusOr<std::string> WriteSnapshot(const Simulation& simulation);
size_t BytesToWriteSnapshot(const Simulation& simulation);

// A recording is its start, and then any number of continuations. Each holds
// the journal so far, and the state's hash.
absl::StatusOr<std::string> StartRecording(const Simulation& simulation);
std::string ContinueRecording(Simulation& simulation);

bool IsSnapshot(std::string_view file);

struct Restored {
  std::unique_ptr<Simulation> simulation;
  // The tick at which a recording ends.
  std::optional<uint64_t> recorded_until;
  // Whether this revision of the engine wrote it, so that it goes on bit for
  // bit.
  bool exact = true;
};

// As Simulation::Load. An error's path is within the Snapshot message.
absl::StatusOr<Restored> ReadSnapshot(std::string_view file,
                                      v1::CreateWorldResponse& loaded,
                                      const Context& context);

// For one that the daemon wrote or once accepted. It is held only to the limit
// on memory, though later edits are held to all.
absl::StatusOr<Restored> ReadOwnSnapshot(std::string_view file,
                                         v1::CreateWorldResponse& loaded,
                                         const Context& context);

}  // namespace physd::scene

#endif  // PHYSD_SERVER_SCENE_SNAPSHOT_H_
