// The smallest messages, to and from the engine's types.
#ifndef PHYSD_SERVER_CODEC_VECTORS_H_
#define PHYSD_SERVER_CODEC_VECTORS_H_

#include <cstdint>
#include <optional>

#include "physd/v1/geometry.pb.h"
#include "physd/vector.h"

namespace physd::server {

template <typename Id>
uint64_t Number(Id id) {
  return static_cast<uint64_t>(id);
}

inline Vector3 Read(const v1::Vector3& v) { return {v.x(), v.y(), v.z()}; }

inline Quaternion Read(const v1::Quaternion& q) {
  return {q.x(), q.y(), q.z(), q.w()};
}

inline void Write(const Vector3& v, v1::Vector3* message) {
  message->set_x(v.x);
  message->set_y(v.y);
  message->set_z(v.z);
}

inline void Write(const Quaternion& q, v1::Quaternion* message) {
  message->set_x(q.x);
  message->set_y(q.y);
  message->set_z(q.z);
  message->set_w(q.w);
}

template <typename Message>
auto ReadIf(bool present, const Message& message) {
  return present ? std::optional(Read(message)) : std::nullopt;
}

// For any message with a `position` and a `rotation`. An absent one is kept.
template <typename Message>
Pose ReadPose(const Message& message, Pose pose = {}) {
  if (message.has_position()) pose.position = Read(message.position());
  if (message.has_rotation()) pose.rotation = Read(message.rotation());
  return pose;
}

template <typename Message>
void WritePose(const Pose& pose, Message* message) {
  Write(pose.position, message->mutable_position());
  Write(pose.rotation, message->mutable_rotation());
}

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_VECTORS_H_
