#ifndef PHYSD_SERVER_SIM_COMMANDS_COLLIDERS_H_
#define PHYSD_SERVER_SIM_COMMANDS_COLLIDERS_H_

#include <optional>

#include "server/sim/commands/edit.h"

namespace physd::server {

PlannedEdit PlanAdd(const v1::Collider& message, Overlay& overlay);
PlannedEdit PlanUpdate(const v1::Collider& message, const FieldMask& mask,
                       Overlay& overlay);

PlannedEdit Plan(const v1::HeightFieldEdit& message, Overlay& overlay);

// What the message leaves out stays as it was.
inline bool GivesGeometry(const v1::Collider& message) {
  return message.geometry_case() != v1::Collider::GEOMETRY_NOT_SET;
}
std::optional<Vector3> ReadScale(const v1::Collider& message,
                                 const FieldMask& mask);

// For one that is to be added to `body`, which need not exist yet.
absl::StatusOr<ColliderRecord> ReadNewCollider(const v1::Collider& message,
                                               BodyId body,
                                               const Overlay& overlay);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_COLLIDERS_H_
