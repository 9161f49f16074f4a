#include "server/sim/commands/joints.h"

#include <optional>
#include <utility>

#include "physd/validation.h"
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

}  // namespace

PlannedEdit PlanAdd(const v1::Joint& message, Overlay& overlay) {
  JointRecord joint = {{.id = JointId{message.id()}}};
  PHYSD_RETURN_IF_ERROR(CheckNewId(overlay, joint.definition.id,
                                   overlay.id_limits().next_joint_id));
  if (message.kind_case() == v1::Joint::KIND_NOT_SET) {
    return InvalidField("kind",
                        "is required: fixed, distance, spherical, revolute, "
                        "prismatic or six_axis");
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

}  // namespace physd::server
