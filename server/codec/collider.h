// See fields.h for what ReadInto and Write do.
#ifndef PHYSD_SERVER_CODEC_COLLIDER_H_
#define PHYSD_SERVER_CODEC_COLLIDER_H_

#include "absl/status/status.h"
#include "physd/collider.h"
#include "physd/v1/collider.pb.h"

namespace physd::server {

absl::Status ReadInto(const v1::Collider& from, ColliderDefinition& to);
void Write(const ColliderDefinition& from, v1::Collider* to);

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_COLLIDER_H_
