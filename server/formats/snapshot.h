// Worlds to and from snapshot files. A world's changes must have been taken
// before it is written.
#ifndef PHYSD_SERVER_FORMATS_SNAPSHOT_H_
#define PHYSD_SERVER_FORMATS_SNAPSHOT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "physd/v1/snapshot.pb.h"
#include "server/formats/scene_writer.h"
#include "server/sim/simulation.h"

namespace physd::server {

// A snapshot file is these bytes, and then a serialised v1::Snapshot.
inline constexpr std::string_view kSnapshotMagic = "physdsnp";

// The file may be longer than a message can be. The caller sees to the memory;
// see BytesToWriteSnapshot.
absl::StatusOr<std::string> WriteSnapshot(const Simulation& simulation,
                                          SceneOptions options = {});
size_t BytesToWriteSnapshot(const Simulation& simulation);

// Appends a serialised Scene to `file`, and its checksum to `small_fields`.
void AppendScenePiece(std::string_view piece, v1::Snapshot& small_fields,
                      std::string& file);

bool IsSnapshot(std::string_view file);

struct Restored {
  std::unique_ptr<Simulation> simulation;
  // The tick at which a recording ends.
  std::optional<uint64_t> recorded_until;
  // Whether this revision of the engine wrote it, so that it goes on bit for
  // bit.
  bool exact = true;
};

// As LoadScene. An error's path is within the Snapshot message.
absl::StatusOr<Restored> ReadSnapshot(std::string_view file,
                                      v1::CreateWorldResponse& loaded,
                                      const Context& context);

// For one that the daemon wrote or once accepted. It is held only to the limit
// on memory, though later edits are held to all.
absl::StatusOr<Restored> ReadOwnSnapshot(std::string_view file,
                                         v1::CreateWorldResponse& loaded,
                                         const Context& context);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FORMATS_SNAPSHOT_H_
