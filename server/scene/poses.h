#ifndef PHYSD_SERVER_SCENE_POSES_H_
#define PHYSD_SERVER_SCENE_POSES_H_

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "physd/body.h"
#include "physd/v1/frame.pb.h"
#include "physd/v1/stream.pb.h"

namespace physd::scene {

struct PoseFormat {
  bool velocities = false;
  // Absent is exact.
  std::optional<v1::Precision> precision;
};

absl::Status CheckPrecision(const v1::Precision& precision);

// May reorder `states`.
void WritePoses(std::vector<BodyState>& states, const PoseFormat& format,
                double length_unit, v1::Poses* poses);

}  // namespace physd::scene

#endif  // PHYSD_SERVER_SCENE_POSES_H_
