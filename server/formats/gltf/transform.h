#ifndef PHYSD_SERVER_FORMATS_GLTF_TRANSFORM_H_
#define PHYSD_SERVER_FORMATS_GLTF_TRANSFORM_H_

#include "glm/gtc/quaternion.hpp"
#include "glm/mat3x3.hpp"
#include "glm/mat4x4.hpp"
#include "glm/vec3.hpp"
#include "server/formats/gltf/json.h"

namespace physd::gltf {

inline constexpr glm::dquat kNoRotation(1, 0, 0, 0);

// A rigid transform.
struct Placement {
  glm::dvec3 position{0};
  glm::dquat rotation = kNoRotation;
};

// `placement` as seen from `frame`.
Placement RelativeTo(const Placement& frame, const Placement& placement);

// An affine transform, as a stretch followed by a rigid placement.
struct Transform {
  Placement placement;
  // Upper triangular: the scale, which may be negative, and any shear.
  glm::dmat3 stretch{1};

  glm::dvec3 scale() const {
    return {stretch[0][0], stretch[1][1], stretch[2][2]};
  }
  bool sheared() const;
  // Whether some axis is scaled to nothing.
  bool flattened() const;
  // The same with every scale factor positive.
  Transform Unmirrored() const;
};

// A mirroring matrix has several decompositions. This picks the one whose
// rotation is nearest to `hint`, so that a pose matches what the author typed.
Transform Decompose(const glm::dmat4& matrix, const glm::dquat& hint);

glm::dvec3 ReadVector(const Field& field, glm::dvec3 fallback = glm::dvec3(0));
glm::dquat ReadRotation(const Field& field);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_TRANSFORM_H_
