#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <set>

#include "clients/cpp/pose_decoder.h"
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

}  // namespace

bool client::PoseDecoder::Next() {
  const v1::CompactPoses& compact = poses_.compact();
  if (++index_ >= poses_.ids_size() + compact.id_steps_size()) return false;
  if (!poses_.has_compact()) {
    id_ = poses_.ids(index_);
    return true;
  }
  id_ += compact.id_steps(index_);
  for (int axis = 0; axis < 3; ++axis)
    steps_[axis] += compact.position_steps(3 * index_ + axis);
  return true;
}

void client::PoseDecoder::WritePose(v1::Vector3& position,
                                    v1::Quaternion& rotation) const {
  if (!poses_.has_compact()) {
    Unpack(poses_.positions(), index_, &position);
    return SetRotation(&poses_.rotations()[4 * index_], &rotation);
  }
  const double unit = poses_.compact().position_unit();
  position.set_x(static_cast<double>(steps_[0]) * unit);
  position.set_y(static_cast<double>(steps_[1]) * unit);
  position.set_z(static_cast<double>(steps_[2]) * unit);
  SetRotation(UnpackRotation(poses_.compact(), index_), &rotation);
}

void client::PoseDecoder::WriteVelocities(v1::Vector3& linear,
                                          v1::Vector3& angular) const {
  Unpack(poses_.linear_velocities(), index_, &linear);
  Unpack(poses_.angular_velocities(), index_, &angular);
}

std::vector<v1::BodyState> StatesOf(const v1::Poses& poses) {
  const std::set<uint64_t> sleeping(poses.sleeping_ids().begin(),
                                    poses.sleeping_ids().end());
  std::vector<v1::BodyState> states;
  for (client::PoseDecoder decoder(poses); decoder.Next();) {
    v1::BodyState& state = states.emplace_back();
    state.set_id(decoder.id());
    state.set_sleeping(sleeping.contains(decoder.id()));
    decoder.Write(state);
  }
  std::ranges::sort(states, {}, &v1::BodyState::id);
  return states;
}

}  // namespace physd
