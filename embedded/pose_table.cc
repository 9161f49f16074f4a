#include "embedded/pose_table.h"

#include <algorithm>

#include "server/codec/vectors.h"
#include "server/sim/report.h"

namespace physd::embedded {
namespace {

template <typename Number>
void PutVector(const Vector3& vector, size_t row, std::vector<Number>& list) {
  list[3 * row] = static_cast<Number>(vector.x);
  list[3 * row + 1] = static_cast<Number>(vector.y);
  list[3 * row + 2] = static_cast<Number>(vector.z);
}

}  // namespace

void PoseTable::Resize(size_t count) {
  ids.resize(count);
  positions.resize(3 * count);
  rotations.resize(4 * count);
  linear_velocities.resize(3 * count);
  angular_velocities.resize(3 * count);
}

void PoseTable::Fill(const World& world) {
  Resize(world.body_count());
  size_t row = 0;
  server::ForEachMovableBody(world, [&](const BodyState& body) {
    ids[row] = server::Number(body.id);
    set_pose(row, body.pose);
    PutVector(body.linear_velocity, row, linear_velocities);
    PutVector(body.angular_velocity, row++, angular_velocities);
  });
  Resize(row);
}

std::optional<size_t> PoseTable::Find(uint64_t id) const {
  const auto found = std::ranges::lower_bound(ids, id);
  if (found == ids.end() || *found != id) return std::nullopt;
  return found - ids.begin();
}

Pose PoseTable::pose(size_t row) const {
  const double* at = &positions[3 * row];
  const float* turn = &rotations[4 * row];
  return {{at[0], at[1], at[2]}, {turn[0], turn[1], turn[2], turn[3]}};
}

void PoseTable::set_pose(size_t row, const Pose& pose) {
  const auto& [at, turn] = pose;
  PutVector(at, row, positions);
  float* rotation = &rotations[4 * row];
  for (const double part : {turn.x, turn.y, turn.z, turn.w})
    *rotation++ = static_cast<float>(part);
}

}  // namespace physd::embedded
