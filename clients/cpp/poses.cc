#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <set>

#include "physd/streams.h"

namespace physd {

namespace {

template <typename Numbers>
void Unpack(const Numbers& numbers, int index, v1::Vector3* vector) {
  vector->set_x(numbers[3 * index]);
  vector->set_y(numbers[3 * index + 1]);
  vector->set_z(numbers[3 * index + 2]);
}

template <typename Iterator>
void SetRotation(Iterator parts, v1::Quaternion* rotation) {
  rotation->set_x(parts[0]);
  rotation->set_y(parts[1]);
  rotation->set_z(parts[2]);
  rotation->set_w(parts[3]);
}

std::vector<v1::BodyState> ExactStates(const v1::Poses& poses) {
  std::vector<v1::BodyState> states(poses.ids_size());
  for (int i = 0; i < poses.ids_size(); ++i) {
    states[i].set_id(poses.ids(i));
    Unpack(poses.positions(), i, states[i].mutable_position());
    SetRotation(&poses.rotations()[4 * i], states[i].mutable_rotation());
  }
  return states;
}

std::array<double, 4> UnpackRotation(const v1::CompactPoses& poses,
                                     size_t index) {
  const uint32_t bits = poses.rotation_bits();
  const size_t size = (3 * bits + 9) / 8;
  uint64_t packed = 0;
  for (size_t i = size; i-- > 0;)
    packed =
        packed << 8 | static_cast<uint8_t>(poses.rotations()[index * size + i]);
  const size_t largest = packed & 3;
  packed >>= 2;
  std::array<double, 4> parts = {};
  double rest = 1;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i == largest) continue;
    parts[i] =
        (static_cast<double>(packed % (1U << bits)) / ((1 << (bits - 1)) - 1) -
         1) /
        std::numbers::sqrt2;
    rest -= parts[i] * parts[i];
    packed >>= bits;
  }
  parts[largest] = std::sqrt(std::max(0.0, rest));
  return parts;
}

std::vector<v1::BodyState> CompactStates(const v1::CompactPoses& poses) {
  std::vector<v1::BodyState> states(poses.id_steps_size());
  uint64_t id = 0;
  std::array<int64_t, 3> steps = {};
  for (int i = 0; i < poses.id_steps_size(); ++i) {
    states[i].set_id(id += poses.id_steps(i));
    std::array<double, 3> position = {};
    for (int axis = 0; axis < 3; ++axis)
      position[axis] = static_cast<double>(steps[axis] +=
                                           poses.position_steps(3 * i + axis)) *
                       poses.position_unit();
    Unpack(position, 0, states[i].mutable_position());
    SetRotation(UnpackRotation(poses, i), states[i].mutable_rotation());
  }
  return states;
}

}  // namespace

std::vector<v1::BodyState> StatesOf(const v1::Poses& poses) {
  std::vector<v1::BodyState> states =
      poses.has_compact() ? CompactStates(poses.compact()) : ExactStates(poses);
  const std::set<uint64_t> sleeping(poses.sleeping_ids().begin(),
                                    poses.sleeping_ids().end());
  for (int i = 0; i < std::ssize(states); ++i) {
    states[i].set_sleeping(sleeping.contains(states[i].id()));
    if (poses.linear_velocities().empty()) continue;
    Unpack(poses.linear_velocities(), i, states[i].mutable_linear_velocity());
    Unpack(poses.angular_velocities(), i, states[i].mutable_angular_velocity());
  }
  std::ranges::sort(states, {}, &v1::BodyState::id);
  return states;
}

}  // namespace physd
