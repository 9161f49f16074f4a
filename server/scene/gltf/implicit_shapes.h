#ifndef PHYSD_SERVER_SCENE_GLTF_IMPLICIT_SHAPES_H_
#define PHYSD_SERVER_SCENE_GLTF_IMPLICIT_SHAPES_H_

#include <optional>

#include "physd/v1/shape.pb.h"
#include "server/scene/gltf/dialect.h"
#include "server/scene/gltf/json.h"

namespace physd::gltf {

// Reads a plane, sphere, box, capsule or cylinder. Any other type gives a
// warning and nothing.
std::optional<v1::Shape> ReadImplicitShape(const Field& json,
                                           const Dialect& dialect);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_SCENE_GLTF_IMPLICIT_SHAPES_H_
