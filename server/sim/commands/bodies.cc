#include "server/sim/commands/bodies.h"

#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "physd/validation.h"
#include "server/codec/body.h"
#include "server/sim/commands/colliders.h"
#include "server/sim/commands/motion.h"
#include "server/sim/commands/updates.h"

namespace physd::server {
namespace {

struct NewBody {
  BodyDefinition definition;
  Label label;
  std::vector<ColliderRecord> colliders;
};

absl::Status ReadColliders(const v1::Body& message, const Overlay& overlay,
                           NewBody& body) {
  std::set<uint64_t> chosen;
  for (int i = 0; i < message.colliders_size(); ++i) {
    const uint64_t id = message.colliders(i).id();
    if (id != 0 && !chosen.insert(id).second)
      return InField("colliders", i, IdTaken(id));
    auto collider =
        ReadNewCollider(message.colliders(i), body.definition.id, overlay);
    PHYSD_RETURN_IF_ERROR(InField("colliders", i, collider.status()));
    body.definition.colliders.push_back(collider->definition);
    body.colliders.push_back(*std::move(collider));
  }
  return absl::OkStatus();
}

absl::Status ReadNewBody(const v1::Body& message, const Overlay& overlay,
                         NewBody& body) {
  BodyDefinition& definition = body.definition;
  definition = {.id = BodyId{message.id()},
                .pose = ReadPose(message),
                .linear_velocity = Read(message.linear_velocity()),
                .angular_velocity = Read(message.angular_velocity())};
  PHYSD_RETURN_IF_ERROR(
      CheckNewId(overlay, definition.id, overlay.id_limits().next_body_id));
  PHYSD_RETURN_IF_ERROR(
      ReadLabel(message, FieldMask::default_instance(), body.label));
  PHYSD_RETURN_IF_ERROR(ReadInto(message, definition.properties));
  PHYSD_RETURN_IF_ERROR(ReadColliders(message, overlay, body));
  return FromBodyCheck(Validate(definition, overlay.settings().planar));
}

// What the message says that the body is in the middle of: a move to a target,
// and the states of its components.
absl::Status PlanStates(const v1::Body& message,
                        const BodyProperties& properties,
                        const Overlay& overlay, std::vector<BodyEdit>& edits) {
  if (message.has_kinematic_target()) {
    if (properties.type != BodyType::kKinematic)
      return InvalidField("kinematic_target", "needs a kinematic body");
    auto move = PlanTarget(message.kinematic_target(), overlay.settings());
    PHYSD_RETURN_IF_ERROR(InField("kinematic_target", move.status()));
    edits.push_back(*std::move(move));
  }
  for (const Component* component : Components()) {
    PHYSD_RETURN_IF_ERROR(
        component->PlanState(message, properties, overlay, edits));
  }
  return absl::OkStatus();
}

absl::Status ApplyEach(const std::vector<BodyEdit>& edits, Model& model,
                       BodyId id) {
  for (const BodyEdit& edit : edits) {
    PHYSD_RETURN_IF_ERROR(edit(model, id));
  }
  return absl::OkStatus();
}

}  // namespace

PlannedEdit PlanAdd(const v1::Body& message, Overlay& overlay) {
  NewBody body;
  std::vector<BodyEdit> states;
  PHYSD_RETURN_IF_ERROR(ReadNewBody(message, overlay, body));
  PHYSD_RETURN_IF_ERROR(
      PlanStates(message, body.definition.properties, overlay, states));
  overlay.Put(body.definition.id, {body.definition.properties, body.label});
  for (const ColliderRecord& collider : body.colliders) overlay.Put(collider);
  PHYSD_RETURN_IF_ERROR(overlay.CheckRoom());
  return Edit([body = std::move(body), states = std::move(states)](
                  Model& model, v1::CommandResult& result) {
    PHYSD_RETURN_IF_ERROR(ReportId(
        model.Add(body.definition, body.label, body.colliders), result));
    const BodyId id{result.id()};
    for (const ColliderId collider : model.CollidersOf(id))
      result.add_collider_ids(Number(collider));
    return ApplyEach(states, model, id);
  });
}

PlannedEdit PlanUpdate(const v1::Body& message, const FieldMask& mask,
                       Overlay& overlay) {
  if (!message.colliders().empty())
    return InvalidField("colliders",
                        "cannot be updated here; use the collider commands");
  const BodyId id{message.id()};
  std::optional<BodyRecord> body = overlay.Find(id);
  if (!body) return Missing("id", id);
  PHYSD_RETURN_IF_ERROR(ReadLabel(message, mask, body->label));
  PHYSD_RETURN_IF_ERROR(ReadUpdate(message, mask, {}, body->properties));
  PHYSD_RETURN_IF_ERROR(FromBodyCheck(Validate(body->properties)));
  const auto motion = Motion::Of(message, mask, overlay.settings());
  if (!motion.ok()) return motion.status();
  std::vector<BodyEdit> states;
  PHYSD_RETURN_IF_ERROR(PlanStates(message, body->properties, overlay, states));
  overlay.Put(id, *body);
  return EditOf([id, body = *std::move(body), motion = *motion,
                 states = std::move(states)](Model& model) {
    PHYSD_RETURN_IF_ERROR(model.Update(id, body));
    // A subscriber that has no velocities among its poses still learns of
    // these.
    if (motion.position || motion.rotation || motion.linear || motion.angular)
      model.Resend(id);
    PHYSD_RETURN_IF_ERROR(motion.ApplyTo(model, id));
    return ApplyEach(states, model, id);
  });
}

}  // namespace physd::server
