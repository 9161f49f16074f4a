#ifndef PHYSD_SERVER_SIM_ACTION_BATCH_H_
#define PHYSD_SERVER_SIM_ACTION_BATCH_H_

#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "physd/v1/step_worlds.pb.h"

namespace physd::server {

// The actions of a StepWorlds call as one batch, whose numbers are set anew for
// each world.
class ActionBatch {
 public:
  static absl::StatusOr<std::unique_ptr<ActionBatch>> Create(
      const v1::StepWorldsRequest& request);

  // The bytes of a world's row of values.
  size_t row_bytes() const { return sizeof(double) * slots_.size(); }
  v1::ApplyCommandsRequest& batch() { return batch_; }

  void Fill(std::string_view row);

 private:
  // A number within the batch.
  struct Slot {
    google::protobuf::Message* message;
    const google::protobuf::FieldDescriptor* field;
    // In a list, or else negative.
    int index;
  };

  static absl::StatusOr<Slot> Find(std::string_view path,
                                   google::protobuf::Message& command);

  v1::ApplyCommandsRequest batch_;
  std::vector<Slot> slots_;
};

// Says that an error of such a batch is about the action that it came from.
absl::Status InActions(const absl::Status& status);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_ACTION_BATCH_H_
