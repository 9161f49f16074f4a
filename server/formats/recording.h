// A recording is a snapshot file that grows: its start, and then any number of
// continuations. ReadSnapshot reads it.
#ifndef PHYSD_SERVER_FORMATS_RECORDING_H_
#define PHYSD_SERVER_FORMATS_RECORDING_H_

#include <string>

#include "absl/status/statusor.h"
#include "physd/v1/snapshot.pb.h"
#include "server/sim/command_log.h"
#include "server/sim/simulation.h"

namespace physd::server {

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

}  // namespace physd::server

#endif  // PHYSD_SERVER_FORMATS_RECORDING_H_
