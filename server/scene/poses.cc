#include "server/scene/poses.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "server/scene/errors.h"
#include "server/scene/vector_messages.h"

namespace physd::scene {

namespace {

constexpr double kDefaultPositionStep = 0.001;
constexpr double kDefaultAngleError = 0.1 * std::numbers::pi / 180;

// Returns where `count` more values go.
template <typename Value>
Value* Grow(google::protobuf::RepeatedField<Value>* list, size_t count) {
  list->Reserve(static_cast<int>(count));
  return list->AddNAlreadyReserved(static_cast<int>(count));
}

void WriteExact(const std::vector<BodyState>& states, v1::Poses* poses) {
  uint64_t* id = Grow(poses->mutable_ids(), states.size());
  double* position = Grow(poses->mutable_positions(), 3 * states.size());
  float* rotation = Grow(poses->mutable_rotations(), 4 * states.size());
  for (const BodyState& state : states) {
    const auto& [p, q] = state.pose;
    *id++ = Number(state.id);
    for (const double value : {p.x, p.y, p.z}) *position++ = value;
    for (const double value : {q.x, q.y, q.z, q.w})
      *rotation++ = static_cast<float>(value);
  }
}

// Half a step in each of three components turns a body by at most sqrt(6) / m.
int BitsForAngle(double angle) {
  int bits = 2;
  while (std::sqrt(6.0) / ((1 << (bits - 1)) - 1) > angle) ++bits;
  return bits;
}

// "Smallest three": the largest component follows from the others.
uint64_t PackRotation(const Quaternion& rotation, int bits) {
  const std::array parts = {rotation.x, rotation.y, rotation.z, rotation.w};
  const auto largest = static_cast<size_t>(
      std::ranges::max_element(parts, {},
                               [](double part) { return std::abs(part); }) -
      parts.begin());
  const double middle = (1 << (bits - 1)) - 1;
  const double scale = std::copysign(std::numbers::sqrt2, parts[largest]);
  uint64_t packed = largest;
  for (size_t i = 0, shift = 2; i < parts.size(); ++i) {
    if (i == largest) continue;
    packed |= static_cast<uint64_t>(std::lround(
                  (std::clamp(parts[i] * scale, -1.0, 1.0) + 1) * middle))
              << shift;
    shift += bits;
  }
  return packed;
}

void WriteCompact(const std::vector<BodyState>& states, double unit, int bits,
                  v1::CompactPoses* poses) {
  poses->set_position_unit(unit);
  poses->set_rotation_bits(bits);
  uint64_t* id_step = Grow(poses->mutable_id_steps(), states.size());
  int64_t* position_step =
      Grow(poses->mutable_position_steps(), 3 * states.size());
  std::string& rotations = *poses->mutable_rotations();
  uint64_t last_id = 0;
  std::array<int64_t, 3> last = {};
  for (const BodyState& state : states) {
    *id_step++ = Number(state.id) - std::exchange(last_id, Number(state.id));
    const std::array position = {state.pose.position.x, state.pose.position.y,
                                 state.pose.position.z};
    for (size_t axis = 0; axis < last.size(); ++axis) {
      const int64_t steps = std::llround(position[axis] / unit);
      *position_step++ = steps - std::exchange(last[axis], steps);
    }
    const uint64_t packed = PackRotation(state.pose.rotation, bits);
    for (int shift = 0; shift < 3 * bits + 2; shift += 8)
      rotations += static_cast<char>(packed >> shift);
  }
}

void WriteVectors(const std::vector<BodyState>& states,
                  Vector3 BodyState::* member,
                  google::protobuf::RepeatedField<float>* list) {
  float* next = Grow(list, 3 * states.size());
  for (const BodyState& state : states) {
    const auto& [x, y, z] = state.*member;
    for (const double value : {x, y, z}) *next++ = static_cast<float>(value);
  }
}

}  // namespace

absl::Status CheckPrecision(const v1::Precision& precision) {
  absl::Status status;
  if (precision.has_position())
    status.Update(CheckRange("position", precision.position(), 1e-6, 1e6));
  if (precision.has_angle())
    status.Update(CheckRange("angle", precision.angle(), 1e-4, 1));
  return status;
}

void WritePoses(std::vector<BodyState>& states, const PoseFormat& format,
                double length_unit, v1::Poses* poses) {
  if (states.empty()) return;
  if (const auto& precision = format.precision) {
    std::ranges::sort(states, {}, &BodyState::id);
    WriteCompact(states,
                 precision->has_position() ? precision->position()
                                           : kDefaultPositionStep * length_unit,
                 BitsForAngle(precision->has_angle() ? precision->angle()
                                                     : kDefaultAngleError),
                 poses->mutable_compact());
  } else {
    WriteExact(states, poses);
  }
  if (format.velocities) {
    WriteVectors(states, &BodyState::linear_velocity,
                 poses->mutable_linear_velocities());
    WriteVectors(states, &BodyState::angular_velocity,
                 poses->mutable_angular_velocities());
  }
  for (const BodyState& state : states) {
    if (state.sleeping) poses->add_sleeping_ids(Number(state.id));
  }
}

}  // namespace physd::scene
