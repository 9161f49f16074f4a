#ifndef PHYSD_SERVER_CODEC_BODY_H_
#define PHYSD_SERVER_CODEC_BODY_H_

#include "absl/status/status.h"
#include "physd/body.h"
#include "physd/v1/body.pb.h"
#include "server/codec/vectors.h"

namespace physd::server {

// As ReadInto and Write in fields.h, but without the body's components, which
// sim/components/component.h adds.
absl::Status ReadOwnFields(const v1::Body& from, BodyProperties& to);
void WriteOwnFields(const BodyProperties& from, v1::Body* to);

void Write(const MassProperties& from, v1::MassProperties* to);

// For a Body or a BodyState.
template <typename Message>
void WriteState(const BodyState& from, Message* to) {
  to->set_id(Number(from.id));
  WritePose(from.pose, to);
  Write(from.linear_velocity, to->mutable_linear_velocity());
  Write(from.angular_velocity, to->mutable_angular_velocity());
  to->set_sleeping(from.sleeping);
}

// Gives an error from the engine's checks of a body the path that the API has.
absl::Status FromBodyCheck(const absl::Status& status);

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_BODY_H_
