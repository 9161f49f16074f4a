#include "server/sim/commands/batch.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/sim/commands/bodies.h"
#include "server/sim/commands/colliders.h"
#include "server/sim/commands/joints.h"
#include "server/sim/commands/motion.h"
#include "server/sim/commands/settings.h"
#include "server/sim/commands/shapes.h"
#include "server/sim/components/component.h"
#include "server/sim/footprint.h"

namespace physd::server {
namespace {

template <typename Message>
absl::Status CheckMaskFits(const FieldMask& mask) {
  Message empty;
  return ClearFields(mask, empty);
}

absl::Status CheckMask(const v1::Command& command) {
  const auto& mask = command.restore_defaults();
  if (mask.paths().empty()) return absl::OkStatus();
  if (command.has_update_body()) return CheckMaskFits<v1::Body>(mask);
  if (command.has_update_collider()) return CheckMaskFits<v1::Collider>(mask);
  if (command.has_update_joint()) return CheckMaskFits<v1::Joint>(mask);
  if (command.has_update_settings()) {
    return CheckMaskFits<v1::WorldSettings>(mask);
  }
  return absl::InvalidArgumentError("goes only with an update");
}

std::string KindName(const v1::Command& command) {
  const auto* field =
      v1::Command::descriptor()->FindFieldByNumber(command.kind_case());
  return field == nullptr ? "" : field->name();
}

PlannedEdit PlanOfComponent(const v1::Command& command, Overlay& overlay) {
  for (const Component* component : Components()) {
    if (auto edit = component->PlanCommand(command, overlay))
      return *std::move(edit);
  }
  return InvalidField("kind", "is required, such as add_body");
}

PlannedEdit PlanGameState(const v1::SetGameState& message, Overlay& overlay) {
  PHYSD_RETURN_IF_ERROR(AtField("key", GameState::CheckKey(message.key())));
  PHYSD_RETURN_IF_ERROR(
      AtField("value", GameState::CheckTotal(overlay.PutGameState(
                           message.key(), message.value()))));
  return EditOf([key = message.key(), value = message.value()](Model& model) {
    model.game_state().Set(key, value);
    return absl::OkStatus();
  });
}

PlannedEdit PlanKind(const v1::Command& command, Overlay& overlay) {
  const FieldMask& mask = command.restore_defaults();
  switch (command.kind_case()) {
    case v1::Command::kAddBody:
      return PlanAdd(command.add_body(), overlay);
    case v1::Command::kUpdateBody:
      return PlanUpdate(command.update_body(), mask, overlay);
    case v1::Command::kRemoveBody:
      return PlanRemove<BodyId>(command.remove_body(), overlay);
    case v1::Command::kAddCollider:
      return PlanAdd(command.add_collider(), overlay);
    case v1::Command::kUpdateCollider:
      return PlanUpdate(command.update_collider(), mask, overlay);
    case v1::Command::kRemoveCollider:
      return PlanRemove<ColliderId>(command.remove_collider(), overlay);
    case v1::Command::kAddJoint:
      return PlanAdd(command.add_joint(), overlay);
    case v1::Command::kUpdateJoint:
      return PlanUpdate(command.update_joint(), mask, overlay);
    case v1::Command::kRemoveJoint:
      return PlanRemove<JointId>(command.remove_joint(), overlay);
    case v1::Command::kAddShape:
      return Plan(command.add_shape(), overlay);
    case v1::Command::kRemoveShape:
      return Plan(command.remove_shape(), overlay);
    case v1::Command::kUpdateSettings:
      return PlanUpdate(command.update_settings(), mask, overlay);
    case v1::Command::kTeleport:
      return Plan(command.teleport(), overlay);
    case v1::Command::kSetVelocity:
      return Plan(command.set_velocity(), overlay);
    case v1::Command::kSetKinematicTarget:
      return Plan(command.set_kinematic_target(), overlay);
    case v1::Command::kApplyImpulse:
      return Plan(command.apply_impulse(), overlay);
    case v1::Command::kSetKinematicTargets:
      return Plan(command.set_kinematic_targets(), overlay);
    case v1::Command::kDriveJoints:
      return Plan(command.drive_joints(), overlay);
    case v1::Command::kBlast:
      return Plan(command.blast());
    case v1::Command::kEditHeightField:
      return Plan(command.edit_height_field(), overlay);
    case v1::Command::kSetGameState:
      return PlanGameState(command.set_game_state(), overlay);
    case v1::Command::kWakeBody:
      return PlanWake(command.wake_body(), overlay);
    case v1::Command::kSleepBody:
      return PlanSleep(command.sleep_body(), overlay);
    default:
      return PlanOfComponent(command, overlay);
  }
}

absl::Status ReportSkipped(Model& /*model*/, v1::CommandResult& result) {
  result.set_skipped(true);
  return absl::OkStatus();
}

}  // namespace

absl::Status Batch::Plan(const Commands& commands, bool skip_missing) {
  PHYSD_RETURN_IF_ERROR(
      AtField("commands", CheckLimit("a batch", commands.size(),
                                     model_.limits().commands, "commands")));
  const absl::StatusOr<Reservation> memory = model_.limits().Reserve(
      "commands", BytesToApply(commands), BytesOf(model_.world()));
  if (!memory.ok()) return memory.status();
  reservation_ = *memory;
  overlay_.set_skips_missing(skip_missing);
  for (int i = 0; i < commands.size(); ++i) {
    const v1::Command& command = commands[i];
    PHYSD_RETURN_IF_ERROR(InField(
        "commands", i, AtField("restore_defaults", CheckMask(command))));
    absl::Status status = Keep(PlanKind(command, overlay_));
    if (skip_missing && absl::IsNotFound(status))
      status = Keep(Edit(ReportSkipped));
    if (status.ok()) continue;
    const std::string kind = KindName(command);
    return InField("commands", i,
                   kind.empty() ? status : InField(kind, status));
  }
  return absl::OkStatus();
}

absl::Status Batch::PlanAdd(const v1::Body& message) {
  return Keep(server::PlanAdd(message, overlay_));
}

absl::Status Batch::PlanAdd(const v1::Joint& message) {
  return Keep(server::PlanAdd(message, overlay_));
}

absl::Status Batch::Commit(CommandResults& results) {
  for (const Edit& edit : std::exchange(edits_, {})) {
    if (const absl::Status status = edit(model_, *results.Add());
        !status.ok()) {
      return absl::InternalError(absl::StrCat(
          "the engine refused a checked command: ", status.message()));
    }
  }
  return absl::OkStatus();
}

absl::Status Batch::Keep(PlannedEdit edit) {
  if (!edit.ok()) return edit.status();
  edits_.push_back(*std::move(edit));
  return absl::OkStatus();
}

}  // namespace physd::server
