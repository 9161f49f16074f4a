#ifndef PHYSD_SERVER_FORMATS_GLTF_JOINTS_H_
#define PHYSD_SERVER_FORMATS_GLTF_JOINTS_H_

#include "physd/v1/joint.pb.h"
#include "server/formats/gltf/joint_description.h"

namespace physd::gltf {

// A six-axis joint with no bodies or frames yet.
v1::Joint ToJoint(const JointDescription& description);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_JOINTS_H_
