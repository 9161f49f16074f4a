#ifndef PHYSD_SERVER_FRAMES_POSE_ENCODER_H_
#define PHYSD_SERVER_FRAMES_POSE_ENCODER_H_

#include <array>
#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "physd/body.h"
#include "physd/v1/stream.pb.h"

namespace physd::server {

struct PoseFormat {
  bool velocities = false;
  // Absent is exact.
  std::optional<v1::Precision> precision;
  // Only those of Changes::moved, and none that the engine lists.
  bool listed_only = false;
};

absl::Status CheckPrecision(const v1::Precision& precision);

// A body's state, in the types that a Poses message has.
struct BodyPose {
  static BodyPose Of(const BodyState& state);

  BodyId id{};
  std::array<double, 3> position;
  std::array<float, 4> rotation;
  std::array<float, 3> linear_velocity;
  std::array<float, 3> angular_velocity;
  bool sleeping = false;
  // The rotation as it was last packed, and the bits of each part, since most
  // subscribers ask for the same.
  mutable uint8_t packed_bits = 0;
  mutable uint64_t packed_rotation = 0;
};

// Appends the field `poses` to a serialised Frame. These are most of what the
// daemon sends, so their bytes are written directly, with no message between.
// If the format has a precision, they must be in order of id.
void AppendPoses(std::span<const BodyPose* const> poses,
                 const PoseFormat& format, double length_unit,
                 std::string& frame);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_POSE_ENCODER_H_
