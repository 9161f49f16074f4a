// Worlds to and from scenes, snapshot files and recordings. A world's changes
// must have been taken before it is written.
#ifndef PHYSD_SERVER_FORMATS_SNAPSHOT_H_
#define PHYSD_SERVER_FORMATS_SNAPSHOT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "physd/v1/snapshot.pb.h"
#include "server/sim/simulation.h"

namespace physd::server {

// A snapshot file is these bytes, and then a serialised v1::Snapshot.
inline constexpr std::string_view kSnapshotMagic = "physdsnp";

// A serialised Scene, with the queued batches as its script.
absl::StatusOr<std::string> ExportScene(const Simulation& simulation);
// The file may be longer than a message can be. The caller sees to the memory;
// see BytesToWriteSnapshot.
absl::StatusOr<std::string> WriteSnapshot(const Simulation& simulation);
size_t BytesToWriteSnapshot(const Simulation& simulation);

// A recording is its start, and then any number of continuations.
absl::StatusOr<std::string> StartRecording(const Simulation& simulation);

// Gathers what happens to a world into the continuations of its recording.
class RecordingWriter {
 public:
  void Add(const LogEntry& entry);
  void Add(const v1::RecordedRead& read);
  // What has been added since the last call, and the hash of the state now.
  std::string TakeContinuation(const Simulation& simulation);

 private:
  v1::Scene script_;
  // Serialised fields of a Snapshot.
  std::string reads_;
};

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

}  // namespace physd::server

#endif  // PHYSD_SERVER_FORMATS_SNAPSHOT_H_
