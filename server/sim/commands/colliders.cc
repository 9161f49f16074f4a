#include "server/sim/commands/colliders.h"

#include <optional>
#include <utility>

#include "physd/validation.h"
#include "server/codec/shape.h"
#include "server/sim/commands/shapes.h"
#include "server/sim/commands/updates.h"

namespace physd::server {
namespace {

// A new collider has no shape yet, and `message` must give one.
absl::Status ReadCollider(const v1::Collider& message, const FieldMask& mask,
                          const Overlay& overlay, ColliderRecord& collider) {
  ColliderDefinition& definition = collider.definition;
  PHYSD_RETURN_IF_ERROR(ReadLabel(message, mask, collider.label));
  PHYSD_RETURN_IF_ERROR(
      ReadUpdate(message, mask, {.id = definition.id}, definition));
  const bool is_new = collider.shape == nullptr;
  const Vector3 scale =
      ReadScale(message, mask)
          .value_or(is_new ? kUnscaled : collider.shape->scale);
  Prepared shape = is_new || GivesGeometry(message)
                       ? PrepareShapeOf(message, scale, overlay)
                       : PrepareSource(collider.shape->source, scale, overlay);
  if (!shape.ok()) return shape.status();
  collider.shape = *std::move(shape);
  definition.shape = collider.shape->shape;
  return Validate(definition, overlay.settings().planar);
}

}  // namespace

std::optional<Vector3> ReadScale(const v1::Collider& message,
                                 const FieldMask& mask) {
  if (message.has_scale()) return Read(message.scale());
  if (Names(mask, *v1::Collider::descriptor(), v1::Collider::kScaleFieldNumber))
    return kUnscaled;
  return std::nullopt;
}

absl::StatusOr<ColliderRecord> ReadNewCollider(const v1::Collider& message,
                                               BodyId body,
                                               const Overlay& overlay) {
  ColliderRecord collider = {body, {.id = ColliderId{message.id()}}};
  PHYSD_RETURN_IF_ERROR(CheckNewId(overlay, collider.definition.id,
                                   overlay.id_limits().next_collider_id));
  PHYSD_RETURN_IF_ERROR(
      ReadCollider(message, FieldMask::default_instance(), overlay, collider));
  return collider;
}

PlannedEdit PlanAdd(const v1::Collider& message, Overlay& overlay) {
  const BodyId body{message.body_id()};
  PHYSD_RETURN_IF_ERROR(CheckExists(overlay, body, "body_id"));
  auto collider = ReadNewCollider(message, body, overlay);
  if (!collider.ok()) return collider.status();
  overlay.Put(*collider);
  PHYSD_RETURN_IF_ERROR(overlay.CheckRoom());
  return Edit([collider = *std::move(collider)](Model& model, auto& result) {
    return ReportId(model.Add(collider), result);
  });
}

PlannedEdit PlanUpdate(const v1::Collider& message, const FieldMask& mask,
                       Overlay& overlay) {
  const ColliderId id{message.id()};
  std::optional<ColliderRecord> collider = overlay.Find(id);
  if (!collider) return Missing("id", id);
  if (message.body_id() != 0 && BodyId{message.body_id()} != collider->body)
    return InvalidField("body_id", "a collider cannot move to another body");
  PHYSD_RETURN_IF_ERROR(ReadCollider(message, mask, overlay, *collider));
  overlay.Put(*collider);
  return EditOf([collider = *std::move(collider)](Model& model) {
    return model.Update(collider);
  });
}

PlannedEdit Plan(const v1::HeightFieldEdit& message, Overlay& overlay) {
  const ColliderId id{message.id()};
  std::optional<ColliderRecord> collider = overlay.Find(id);
  if (!collider) return Missing("id", id);
  HeightFieldEdit edit = Read(message);
  const absl::StatusOr<Shape> edited = collider->definition.shape.Edited(edit);
  if (!edited.ok()) return edited.status();
  collider->definition.shape = *edited;
  collider->shape = overlay.shape_cache().Adopt(*collider->shape, *edited);
  overlay.Put(*collider);
  return EditOf([id, edit = std::move(edit)](Model& model) {
    return model.Edit(id, edit);
  });
}

}  // namespace physd::server
