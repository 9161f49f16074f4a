// Messages to the engine's definitions. Each function lays the fields that are
// present over its second argument, so that one serves to create (over the
// defaults) and to update (over the current values). Ids, names and shapes are
// left to the caller, and ranges to the engine.
#ifndef PHYSD_SERVER_CODEC_READ_MESSAGES_H_
#define PHYSD_SERVER_CODEC_READ_MESSAGES_H_

#include "absl/status/status.h"
#include "physd/body.h"
#include "physd/collider.h"
#include "physd/joint.h"
#include "physd/settings.h"
#include "physd/v1/body.pb.h"
#include "physd/v1/collider.pb.h"
#include "physd/v1/joint.pb.h"
#include "physd/v1/scene.pb.h"
#include "physd/v1/settings.pb.h"
#include "physd/world.h"

namespace physd::server {

absl::Status ReadInto(const v1::WorldSettings& from, WorldSettings& to);
absl::Status ReadInto(const v1::Body& from, BodyProperties& to);
absl::Status ReadInto(const v1::Collider& from, ColliderDefinition& to);
absl::Status ReadInto(const v1::Joint& from, JointDefinition& to);

// These are always given whole.
CharacterInput Read(const v1::CharacterInput& from);
CharacterState Read(const v1::CharacterState& from);
Progress Read(const v1::Progress& from);

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_READ_MESSAGES_H_
