#ifndef PHYSD_SERVER_FORMATS_GLTF_MOTION_H_
#define PHYSD_SERVER_FORMATS_GLTF_MOTION_H_

#include "physd/v1/body.pb.h"
#include "server/formats/gltf/dialect.h"
#include "server/formats/gltf/json.h"
#include "server/formats/gltf/transform.h"

namespace physd::gltf {

// Sets a body's type, mass and velocity. `world` is its node's transform.
void ApplyMotion(const Field& json, const Dialect& dialect, bool from_godot,
                 const Transform& world, v1::Body& body);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_MOTION_H_
