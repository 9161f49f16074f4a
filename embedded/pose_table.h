#ifndef PHYSD_EMBEDDED_POSE_TABLE_H_
#define PHYSD_EMBEDDED_POSE_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "physd/world.h"

namespace physd::embedded {

// The arrays behind a physd_poses.
struct PoseTable {
  size_t size() const { return ids.size(); }
  void Resize(size_t count);
  // Takes the world's bodies that are not static.
  void Fill(const World& world);
  std::optional<size_t> Find(uint64_t id) const;
  Pose pose(size_t row) const;
  void set_pose(size_t row, const Pose& pose);

  // In increasing order.
  std::vector<uint64_t> ids;
  std::vector<double> positions;
  std::vector<float> rotations;
  std::vector<float> linear_velocities;
  std::vector<float> angular_velocities;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_POSE_TABLE_H_
