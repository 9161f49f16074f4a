// The ranges of the components' settings. Paths are from the body or the
// collider.
#ifndef PHYSD_CORE_WORLD_COMPONENT_VALIDATION_H_
#define PHYSD_CORE_WORLD_COMPONENT_VALIDATION_H_

#include "absl/status/status.h"
#include "physd/body.h"

namespace physd::internal {

absl::Status ValidateComponents(const BodyProperties& properties);
absl::Status ValidateComponents(const ColliderDefinition& collider);

}  // namespace physd::internal

#endif  // PHYSD_CORE_WORLD_COMPONENT_VALIDATION_H_
