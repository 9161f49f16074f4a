// See fields.h for what ReadInto and Write do.
#ifndef PHYSD_SERVER_CODEC_JOINT_H_
#define PHYSD_SERVER_CODEC_JOINT_H_

#include "absl/status/status.h"
#include "physd/joint.h"
#include "physd/v1/joint.pb.h"

namespace physd::server {

absl::Status ReadInto(const v1::Joint& from, JointDefinition& to);
void Write(const JointDefinition& from, v1::Joint* to);
void Write(const JointState& from, v1::JointState* to);

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_JOINT_H_
