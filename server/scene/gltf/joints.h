#ifndef PHYSD_SERVER_SCENE_GLTF_JOINTS_H_
#define PHYSD_SERVER_SCENE_GLTF_JOINTS_H_

#include "physd/v1/joint.pb.h"
#include "server/scene/gltf/dialect.h"
#include "server/scene/gltf/json.h"

namespace physd::gltf {

// Turns an entry of `physicsJoints`, which is limits and drives on axes, into a
// six-axis joint with no bodies or frames yet.
v1::Joint ReadJointDescription(const Field& json, const Dialect& dialect);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_SCENE_GLTF_JOINTS_H_
