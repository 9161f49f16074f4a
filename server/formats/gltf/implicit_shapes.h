#ifndef PHYSD_SERVER_FORMATS_GLTF_IMPLICIT_SHAPES_H_
#define PHYSD_SERVER_FORMATS_GLTF_IMPLICIT_SHAPES_H_

#include <optional>

#include "glm/vec3.hpp"
#include "physd/v1/shape.pb.h"
#include "server/formats/gltf/dialect.h"
#include "server/formats/gltf/json.h"

namespace physd::gltf {

// Reads a plane, sphere, box, capsule or cylinder. Any other type gives a
// warning and nothing. A size may be zero, so see Thickened.
std::optional<v1::Shape> ReadImplicitShape(const Field& json,
                                           const Dialect& dialect);

// Editors fit a shape to an object as it is, so a flat object gives a size of
// zero, or nearly. This makes each such size 1 mm at the collider's `scale`,
// and gives nothing if there is none.
std::optional<v1::Shape> Thickened(const v1::Shape& flat, glm::dvec3 scale);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_IMPLICIT_SHAPES_H_
