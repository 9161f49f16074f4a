#include "server/sim/commands/joints.h"

#include <map>
#include <optional>
#include <utility>

#include "physd/validation.h"
#include "server/sim/commands/packed.h"
#include "server/sim/commands/updates.h"

namespace physd::server {
namespace {

absl::Status ReadJoint(const v1::Joint& message, const FieldMask& mask,
                       const Overlay& overlay, JointRecord& joint) {
  JointDefinition& definition = joint.definition;
  PHYSD_RETURN_IF_ERROR(ReadLabel(message, mask, joint.label));
  PHYSD_RETURN_IF_ERROR(
      ReadUpdate(message, mask, {.id = definition.id}, definition));
  PHYSD_RETURN_IF_ERROR(Validate(definition));
  for (const auto& [field, body] : {std::pair("body_a", definition.body_a),
                                    std::pair("body_b", definition.body_b)}) {
    if (body != BodyId{} && !overlay.Contains(body))
      return Missing(field, body);
  }
  return absl::OkStatus();
}

void TakeDrive(const v1::DriveJoints& all, int i, JointDrive& drive) {
  if (!all.targets().empty())
    drive.target = {all.targets(4 * i), all.targets(4 * i + 1),
                    all.targets(4 * i + 2), all.targets(4 * i + 3)};
  if (!all.target_spins().empty())
    drive.target_spin = {all.target_spins(3 * i), all.target_spins(3 * i + 1),
                         all.target_spins(3 * i + 2)};
  if (!all.strengths().empty()) drive.strength = all.strengths(i);
}

absl::Status CheckDriven(const JointDefinition& joint, int index) {
  const absl::Status status = Validate(joint);
  const char* list = IsInField(status, "drive.target_spin") ? "target_spins"
                     : IsInField(status, "drive.target")    ? "targets"
                     : IsInField(status, "drive.strength")  ? "strengths"
                                                            : "ids";
  return AtEntry(list, index, status);
}

}  // namespace

PlannedEdit PlanAdd(const v1::Joint& message, Overlay& overlay) {
  JointRecord joint = {{.id = JointId{message.id()}}};
  PHYSD_RETURN_IF_ERROR(CheckNewId(overlay, joint.definition.id,
                                   overlay.id_limits().next_joint_id));
  if (message.kind_case() == v1::Joint::KIND_NOT_SET) {
    return InvalidField("kind",
                        "is required: fixed, distance, spherical, revolute, "
                        "prismatic, six_axis, wheel, gear, rack or pulley");
  }
  PHYSD_RETURN_IF_ERROR(
      ReadJoint(message, FieldMask::default_instance(), overlay, joint));
  overlay.Put(joint);
  PHYSD_RETURN_IF_ERROR(overlay.CheckRoom());
  return Edit([joint = std::move(joint)](Model& model, auto& result) {
    return ReportId(model.Add(joint), result);
  });
}

PlannedEdit PlanUpdate(const v1::Joint& message, const FieldMask& mask,
                       Overlay& overlay) {
  const JointId id{message.id()};
  std::optional<JointRecord> joint = overlay.Find(id);
  if (!joint) return Missing("id", id);
  PHYSD_RETURN_IF_ERROR(ReadJoint(message, mask, overlay, *joint));
  overlay.Put(*joint);
  return EditOf([joint = *std::move(joint)](Model& model) {
    return model.Update(joint);
  });
}

// A joint whose drive stays the same is left alone, so a ragdoll that holds a
// pose can sleep.
PlannedEdit Plan(const v1::DriveJoints& message, Overlay& overlay) {
  PHYSD_RETURN_IF_ERROR(
      CheckPacked("targets", message.targets(), 4, message.ids_size()));
  PHYSD_RETURN_IF_ERROR(CheckPacked("target_spins", message.target_spins(), 3,
                                    message.ids_size()));
  PHYSD_RETURN_IF_ERROR(
      CheckPacked("strengths", message.strengths(), 1, message.ids_size()));
  std::map<JointId, JointRecord> changed;
  bool skipped = false;
  for (int i = 0; i < message.ids_size(); ++i) {
    const JointId id{message.ids(i)};
    std::optional<JointRecord> joint = overlay.Find(id);
    if (!joint && !overlay.skips_missing())
      return AtEntry("ids", i, Missing("id", id));
    skipped |= !joint;
    if (!joint) continue;
    JointDrive drive;
    if (joint->definition.drive) drive = *joint->definition.drive;
    TakeDrive(message, i, drive);
    changed.erase(id);
    if (std::exchange(joint->definition.drive, drive) == drive) continue;
    PHYSD_RETURN_IF_ERROR(CheckDriven(joint->definition, i));
    changed.emplace(id, *std::move(joint));
  }
  for (const auto& [id, joint] : changed) overlay.Put(joint);
  return Edit([changed = std::move(changed), skipped](
                  Model& model, v1::CommandResult& result) {
    result.set_skipped(skipped);
    for (const auto& [id, joint] : changed)
      PHYSD_RETURN_IF_ERROR(model.Update(joint));
    return absl::OkStatus();
  });
}

}  // namespace physd::server
