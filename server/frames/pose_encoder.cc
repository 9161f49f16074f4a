#include "server/frames/pose_encoder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "server/base/errors.h"
#include "server/codec/vectors.h"

namespace physd::server {

namespace {

constexpr double kDefaultPositionStep = 0.001;
constexpr double kDefaultAngleError = 0.1 * std::numbers::pi / 180;

// Returns where `count` more values go.
template <typename Value>
Value* Grow(google::protobuf::RepeatedField<Value>* list, size_t count) {
  const int size = list->size() + static_cast<int>(count);
  if (size > list->Capacity()) list->Reserve(size);
  return list->AddNAlreadyReserved(static_cast<int>(count));
}

template <typename Value, typename... Values>
void Append(google::protobuf::RepeatedField<Value>* list, Values... values) {
  Value* next = Grow(list, sizeof...(values));
  ((*next++ = static_cast<Value>(values)), ...);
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

}  // namespace

absl::Status CheckPrecision(const v1::Precision& precision) {
  absl::Status status;
  if (precision.has_position())
    status.Update(CheckRange("position", precision.position(), 1e-6, 1e6));
  if (precision.has_angle())
    status.Update(CheckRange("angle", precision.angle(), 1e-4, 1));
  return status;
}

PoseEncoder::PoseEncoder(const PoseFormat& format, int expected_count,
                         v1::Poses* poses)
    : format_(format), poses_(*poses) {
  if (format.precision) {
    states_.reserve(expected_count);
  } else {
    poses->mutable_ids()->Reserve(expected_count);
    poses->mutable_positions()->Reserve(3 * expected_count);
    poses->mutable_rotations()->Reserve(4 * expected_count);
  }
  if (!format.velocities) return;
  poses->mutable_linear_velocities()->Reserve(3 * expected_count);
  poses->mutable_angular_velocities()->Reserve(3 * expected_count);
}

void PoseEncoder::Add(const BodyState& state) {
  if (format_.precision) return states_.push_back(state);
  const auto& [p, q] = state.pose;
  poses_.add_ids(Number(state.id));
  Append(poses_.mutable_positions(), p.x, p.y, p.z);
  Append(poses_.mutable_rotations(), q.x, q.y, q.z, q.w);
  if (state.sleeping || format_.velocities) AddMotion(state);
}

void PoseEncoder::AddMotion(const BodyState& state) {
  if (state.sleeping) poses_.add_sleeping_ids(Number(state.id));
  if (!format_.velocities) return;
  const Vector3& v = state.linear_velocity;
  const Vector3& w = state.angular_velocity;
  Append(poses_.mutable_linear_velocities(), v.x, v.y, v.z);
  Append(poses_.mutable_angular_velocities(), w.x, w.y, w.z);
}

void PoseEncoder::Finish(double length_unit) {
  if (states_.empty()) return;
  const v1::Precision& precision = *format_.precision;
  std::ranges::sort(states_, {}, &BodyState::id);
  WriteCompact(states_,
               precision.has_position() ? precision.position()
                                        : kDefaultPositionStep * length_unit,
               BitsForAngle(precision.has_angle() ? precision.angle()
                                                  : kDefaultAngleError),
               poses_.mutable_compact());
  for (const BodyState& state : states_) AddMotion(state);
}

}  // namespace physd::server
