#ifndef PHYSD_SERVER_FRAMES_POSE_ENCODER_H_
#define PHYSD_SERVER_FRAMES_POSE_ENCODER_H_

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "physd/body.h"
#include "physd/v1/frame.pb.h"
#include "physd/v1/stream.pb.h"

namespace physd::server {

struct PoseFormat {
  bool velocities = false;
  // Absent is exact.
  std::optional<v1::Precision> precision;
};

absl::Status CheckPrecision(const v1::Precision& precision);

// Takes each body once, and then Finish.
class PoseEncoder {
 public:
  PoseEncoder(const PoseFormat& format, int expected_count, v1::Poses* poses);

  void Add(const BodyState& state);
  void Finish(double length_unit);

 private:
  void AddMotion(const BodyState& state);

  const PoseFormat& format_;
  v1::Poses& poses_;
  // Compact poses wait here to be sorted.
  std::vector<BodyState> states_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_POSE_ENCODER_H_
