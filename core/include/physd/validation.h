// The checks that World makes of its arguments, for callers that must know
// beforehand that a series of edits will succeed. Besides these, an edit fails
// only for an id that is unknown or already taken.
//
// Each returns INVALID_ARGUMENT with the path of the field, as errors.h says.
// Chosen ids are checked only where something is added.
#ifndef PHYSD_VALIDATION_H_
#define PHYSD_VALIDATION_H_

#include <string_view>

#include "absl/status/status.h"
#include "physd/body.h"
#include "physd/collider.h"
#include "physd/force.h"
#include "physd/joint.h"
#include "physd/settings.h"
#include "physd/vector.h"

namespace physd {

absl::Status Validate(const WorldSettings& settings);
absl::Status Validate(const BodyProperties& properties);
absl::Status Validate(const BodyDefinition& body, bool planar);
absl::Status Validate(const ColliderDefinition& collider, bool planar);
absl::Status Validate(const JointDefinition& joint);
absl::Status Validate(const CharacterInput& input);
absl::Status Validate(const CharacterState& state);
absl::Status Validate(const VehicleInput& input);
absl::Status Validate(const VehicleState& state);
absl::Status Validate(const AttachmentState& state, bool planar);
absl::Status Validate(const Force& force);
absl::Status Validate(const ForcesState& state);
absl::Status Validate(const Blast& blast);

// Coordinates lie within 1e9. In a planar world, a rotation is about z.
absl::Status Validate(const Pose& pose, bool planar);

// `field` names the value in the message.
absl::Status ValidatePoint(const Vector3& point, std::string_view field);
absl::Status ValidateVelocity(const Vector3& velocity, std::string_view field);
absl::Status ValidateImpulse(const Vector3& impulse, std::string_view field);

}  // namespace physd

#endif  // PHYSD_VALIDATION_H_
