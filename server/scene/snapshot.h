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

// A serialised Scene, with the queued batches as its script.
std::string ExportScene(const Simulation& simulation);
std::string WriteSnapshot(const Simulation& simulation);

// A recording is its start, and then any number of continuations. Each holds
// the journal so far, and the state's hash.
std::string StartRecording(const Simulation& simulation);
std::string ContinueRecording(Simulation& simulation);

bool IsSnapshot(std::string_view file);

struct Restored {
  std::unique_ptr<Simulation> simulation;
  // The tick at which a recording ends.
  std::optional<uint64_t> recorded_until;
};

// As Simulation::Load. An error's path is within the Snapshot message.
absl::StatusOr<Restored> ReadSnapshot(std::string_view file,
                                      v1::CreateWorldResponse& loaded,
                                      const Context& context);

// For one that the daemon wrote or once accepted. It is not held to the limits,
// though later edits are.
absl::StatusOr<std::unique_ptr<Simulation>> ReadOwnSnapshot(
    std::string_view file, v1::CreateWorldResponse& loaded,
    const Context& context);

}  // namespace physd::scene

#endif  // PHYSD_SERVER_SCENE_SNAPSHOT_H_
