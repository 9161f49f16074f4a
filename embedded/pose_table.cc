#include "embedded/pose_table.h"

#include <algorithm>

#include "server/codec/vectors.h"
#include "server/sim/report.h"

namespace physd::embedded {
namespace {

template <typename Number>
void AppendVector(const Vector3& vector, std::vector<Number>& list) {
  for (const double part : {vector.x, vector.y, vector.z})
    list.push_back(static_cast<Number>(part));
}

}  // namespace

void PoseTable::Fill(const World& world) {
  ids.clear();
  positions.clear();
  for (auto* list : {&rotations, &linear_velocities, &angular_velocities})
    list->clear();
  server::ForEachMovableBody(world, [&](const BodyState& body) {
    ids.push_back(server::Number(body.id));
    positions.resize(3 * size());
    rotations.resize(4 * size());
    set_pose(size() - 1, body.pose);
    AppendVector(body.linear_velocity, linear_velocities);
    AppendVector(body.angular_velocity, angular_velocities);
  });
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
  double* position = &positions[3 * row];
  for (const double part : {at.x, at.y, at.z}) *position++ = part;
  float* rotation = &rotations[4 * row];
  for (const double part : {turn.x, turn.y, turn.z, turn.w})
    *rotation++ = static_cast<float>(part);
}

}  // namespace physd::embedded
