#ifndef PHYSD_CLIENTS_CPP_POSE_DECODER_H_
#define PHYSD_CLIENTS_CPP_POSE_DECODER_H_

#include <array>
#include <cstdint>

#include "physd/v1/frame.pb.h"

namespace physd::client {

// Reads a frame's poses, exact or compact, one at a time and with no
// allocation.
class PoseDecoder {
 public:
  explicit PoseDecoder(const v1::Poses& poses) : poses_(poses) {}

  // Moves on to the next body, and returns whether there is one.
  bool Next();
  uint64_t id() const { return id_; }

  // Writes its pose, and any velocities, to a Body or a BodyState.
  template <typename Message>
  void Write(Message& message) const {
    WritePose(*message.mutable_position(), *message.mutable_rotation());
    if (poses_.linear_velocities().empty()) return;
    WriteVelocities(*message.mutable_linear_velocity(),
                    *message.mutable_angular_velocity());
  }

 private:
  void WritePose(v1::Vector3& position, v1::Quaternion& rotation) const;
  void WriteVelocities(v1::Vector3& linear, v1::Vector3& angular) const;

  const v1::Poses& poses_;
  int index_ = -1;
  uint64_t id_ = 0;
  // Of compact poses: the position, in multiples of their unit.
  std::array<int64_t, 3> steps_ = {};
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_POSE_DECODER_H_
