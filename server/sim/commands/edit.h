// What the commands share. Each kind has a function that checks its message
// against the overlay and returns an edit that the engine is sure to accept.
// One that succeeds also notes in the overlay what the edit will do.
#ifndef PHYSD_SERVER_SIM_COMMANDS_EDIT_H_
#define PHYSD_SERVER_SIM_COMMANDS_EDIT_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "google/protobuf/field_mask.pb.h"
#include "physd/v1/command.pb.h"
#include "server/base/errors.h"
#include "server/codec/field_paths.h"
#include "server/codec/vectors.h"
#include "server/sim/commands/overlay.h"

namespace physd::server {

using FieldMask = google::protobuf::FieldMask;

using Edit = std::function<absl::Status(Model&, v1::CommandResult&)>;
using PlannedEdit = absl::StatusOr<Edit>;

// An edit that reports nothing, from a function of the model.
template <typename Apply>
Edit EditOf(Apply apply) {
  return
      [apply = std::move(apply)](Model& model, v1::CommandResult& /*result*/) {
        return apply(model);
      };
}

template <typename Id>
absl::Status ReportId(const absl::StatusOr<Id>& id, v1::CommandResult& result) {
  if (id.ok()) result.set_id(Number(*id));
  return id.status();
}

// NOT_FOUND, for the id in `field`.
absl::Status Missing(std::string_view field, BodyId id);
absl::Status Missing(std::string_view field, ColliderId id);
absl::Status Missing(std::string_view field, JointId id);
absl::Status IdTaken(uint64_t id);
// FAILED_PRECONDITION, since the body `id` is not `kind`, such as "a
// character".
absl::Status WrongKindOfBody(BodyId id, const char* kind);

template <typename Id>
absl::Status CheckExists(const Overlay& overlay, Id id,
                         std::string_view field = "id") {
  return overlay.Contains(id) ? absl::OkStatus() : Missing(field, id);
}

template <typename Id>
absl::Status CheckNewId(const Overlay& overlay, Id id, uint64_t limit) {
  if (Number(id) >= limit) {
    return InvalidField("id", "must be below ", limit, ", but is ", Number(id));
  }
  return overlay.Contains(id) ? IdTaken(Number(id)) : absl::OkStatus();
}

template <typename Id>
PlannedEdit PlanRemove(const v1::Target& message, Overlay& overlay) {
  const Id id{message.id()};
  PHYSD_RETURN_IF_ERROR(CheckExists(overlay, id));
  overlay.Remove(id);
  return EditOf([id](Model& model) { return model.Remove(id); });
}

absl::Status CheckNameLength(const std::string& name);
absl::Status CheckUserDataLength(const std::string& user_data);

// Reads a body's, collider's or joint's label over `label`.
template <typename Message>
absl::Status ReadLabel(const Message& message, const FieldMask& mask,
                       Label& label) {
  PHYSD_RETURN_IF_ERROR(CheckNameLength(message.name()));
  PHYSD_RETURN_IF_ERROR(CheckUserDataLength(message.user_data()));
  const auto& type = *Message::descriptor();
  if (message.has_name() || Names(mask, type, Message::kNameFieldNumber))
    label.name = message.name();
  if (message.has_user_data() ||
      Names(mask, type, Message::kUserDataFieldNumber))
    label.user_data = message.user_data();
  return absl::OkStatus();
}

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_EDIT_H_
