#ifndef PHYSD_SERVER_SIM_COMMANDS_BATCH_H_
#define PHYSD_SERVER_SIM_COMMANDS_BATCH_H_

#include <vector>

#include "absl/status/status.h"
#include "physd/v1/command.pb.h"
#include "server/sim/commands/edit.h"
#include "server/sim/model.h"

namespace physd::server {

using Commands = google::protobuf::RepeatedPtrField<v1::Command>;
using CommandResults = google::protobuf::RepeatedPtrField<v1::CommandResult>;

// Makes commands atomic. Each is checked against an overlay of what those
// before it will have done, and the model is not touched until Commit.
class Batch {
 public:
  // Ids below those of `limits` may be chosen.
  explicit Batch(Model& model, const Progress& limits = {})
      : model_(model), overlay_(model, limits) {}

  // After a failure, the batch must not be committed.
  absl::Status Plan(const Commands& commands, bool skip_missing);
  absl::Status PlanAdd(const v1::Body& message);
  absl::Status PlanAdd(const v1::Joint& message);

  // Appends a result for each command. It fails only if the engine refuses what
  // its own checks accepted.
  absl::Status Commit(CommandResults& results);

 private:
  absl::Status Keep(PlannedEdit edit);

  Model& model_;
  Overlay overlay_;
  std::vector<Edit> edits_;
  Reservation reservation_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_BATCH_H_
