#ifndef PHYSD_SERVER_FORMATS_GLTF_GODOT_JOINTS_H_
#define PHYSD_SERVER_FORMATS_GLTF_GODOT_JOINTS_H_

#include "server/formats/gltf/joint_description.h"

namespace physd::gltf {

// omi-godot, the add-on that exports Godot's joints, copies their settings into
// the file as they are, so its numbers do not mean what OMI says. This restates
// them, so that the joint moves as it does in Godot. docs/gltf.md lists how.
void RestateGodotJoint(JointDescription& description);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_GODOT_JOINTS_H_
