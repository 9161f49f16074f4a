#ifndef PHYSD_SERVER_DURABILITY_RECOVERY_H_
#define PHYSD_SERVER_DURABILITY_RECOVERY_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/durability/contents.h"
#include "server/durability/storage/stored.pb.h"
#include "server/scheduling/services.h"

namespace physd::server {

struct Recovered {
  Contents contents;
  storage::Status status;
  // Whether there was a journal to replay or a step to take.
  bool replayed = false;
  // If not, the journal cannot go on: another engine or format began it, or it
  // has a problem. The next write must then bring a checkpoint.
  bool journal_continues = true;
  // What could not be replayed, if anything, and the checkpoint before it.
  std::string problem;
  std::string kept_checkpoint;
};

// Loads a durable world's checkpoint, and replays its journal. It blocks.
absl::StatusOr<Recovered> Recover(Services& services, const std::string& name);

}  // namespace physd::server

#endif  // PHYSD_SERVER_DURABILITY_RECOVERY_H_
