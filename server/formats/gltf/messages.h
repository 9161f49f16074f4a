// glm's types as the API's messages.
#ifndef PHYSD_SERVER_FORMATS_GLTF_MESSAGES_H_
#define PHYSD_SERVER_FORMATS_GLTF_MESSAGES_H_

#include "physd/v1/geometry.pb.h"
#include "server/formats/gltf/transform.h"

namespace physd::gltf {

inline void Write(const glm::dvec3& vector, v1::Vector3* message) {
  message->set_x(vector.x);
  message->set_y(vector.y);
  message->set_z(vector.z);
}

inline void Write(const glm::dquat& rotation, v1::Quaternion* message) {
  message->set_x(rotation.x);
  message->set_y(rotation.y);
  message->set_z(rotation.z);
  message->set_w(rotation.w);
}

// Into any message with a position and a rotation.
template <typename Message>
void Write(const Placement& placement, Message* message) {
  if (placement.position != glm::dvec3(0)) {
    Write(placement.position, message->mutable_position());
  }
  if (placement.rotation != kNoRotation) {
    Write(placement.rotation, message->mutable_rotation());
  }
}

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_MESSAGES_H_
