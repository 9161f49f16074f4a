// The bytes that are written by hand, against Protobuf's parser.
#include "server/frames/pose_encoder.h"

#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "physd/v1/frame.pb.h"

namespace physd::test {
namespace {

using server::BodyPose;

class PoseBytes : public testing::Test {
 protected:
  // Their ids and coordinates have every length that a varint can have here.
  PoseBytes() {
    std::mt19937 random(1);
    std::normal_distribution<double> any;
    for (int bits = 0; bits < 53; ++bits) {
      const double size = std::ldexp(1, bits - 24);
      const Quaternion q = {any(random), any(random), any(random), any(random)};
      const double length = std::hypot(std::hypot(q.x, q.y), q.z, q.w);
      for (const uint64_t id :
           {uint64_t{1} << bits, (uint64_t{2} << bits) - 1}) {
        if (!poses.empty() && poses.back().id == BodyId{id}) continue;
        poses.push_back(BodyPose::Of(
            {BodyId{id},
             {{size * any(random), size * any(random), any(random)},
              {q.x / length, q.y / length, q.z / length, q.w / length}},
             {any(random), 2, 3},
             {4, 5, any(random)},
             id % 3 == 0}));
      }
    }
  }

  v1::Poses Encode(const server::PoseFormat& format) const {
    std::vector<const BodyPose*> list;
    for (const BodyPose& pose : poses) list.push_back(&pose);
    std::string bytes;
    server::AppendPoses(list, format, 1, bytes);
    v1::Frame frame;
    EXPECT_TRUE(frame.ParseFromString(bytes));
    EXPECT_EQ(frame.ByteSizeLong(), bytes.size());
    return frame.poses();
  }

  std::vector<BodyPose> poses;
};

TEST_F(PoseBytes, ExactOnesAreThoseOfAMessage) {
  v1::Poses expected;
  const auto add = [](auto* list, const auto& numbers) {
    list->Add(numbers.begin(), numbers.end());
  };
  for (const BodyPose& pose : poses) {
    expected.add_ids(static_cast<uint64_t>(pose.id));
    add(expected.mutable_positions(), pose.position);
    add(expected.mutable_rotations(), pose.rotation);
    add(expected.mutable_linear_velocities(), pose.linear_velocity);
    add(expected.mutable_angular_velocities(), pose.angular_velocity);
    if (pose.sleeping)
      expected.add_sleeping_ids(static_cast<uint64_t>(pose.id));
  }
  EXPECT_EQ(Encode({.velocities = true}).DebugString(), expected.DebugString());
}

// As frame.proto says. Returns the angle between that rotation and `truth`.
double RotationError(const v1::CompactPoses& compact, size_t index,
                     const std::array<float, 4>& truth) {
  const uint32_t bits = compact.rotation_bits();
  const size_t bytes = (3 * bits + 9) / 8;
  uint64_t packed = 0;
  compact.rotations().copy(reinterpret_cast<char*>(&packed), bytes,
                           index * bytes);
  std::vector<double> parts;
  for (uint32_t shift = 2; parts.size() < 3; shift += bits) {
    const auto code = static_cast<double>(packed >> shift & ((1 << bits) - 1));
    parts.push_back((code / ((1 << (bits - 1)) - 1) - 1) / std::numbers::sqrt2);
  }
  const double rest = std::hypot(parts[0], parts[1], parts[2]);
  parts.insert(parts.begin() + static_cast<int>(packed & 3),
               std::sqrt(1 - rest * rest));
  const double sign = std::copysign(1, truth[packed & 3]);
  double chord = 0;
  for (size_t i = 0; i < 4; ++i)
    chord = std::hypot(chord, parts[i] - sign * truth[i]);
  return 2 * chord;
}

TEST_F(PoseBytes, CompactOnesMeetTheirPrecision) {
  for (const auto& [unit, angle] :
       {std::pair(1e-6, 1e-4), std::pair(1e-3, 2e-3), std::pair(10.0, 0.2)}) {
    v1::Precision precision;
    precision.set_position(unit);
    precision.set_angle(angle);
    const v1::CompactPoses compact = Encode({.precision = precision}).compact();
    ASSERT_EQ(compact.id_steps_size(), poses.size());
    ASSERT_EQ(compact.position_unit(), unit);
    uint64_t id = 0;
    std::array<int64_t, 3> steps = {};
    for (int i = 0; i < compact.id_steps_size(); ++i) {
      ASSERT_EQ(BodyId{id += compact.id_steps(i)}, poses[i].id);
      for (int axis = 0; axis < 3; ++axis) {
        steps[axis] += compact.position_steps(3 * i + axis);
        const double truth = poses[i].position[axis];
        ASSERT_NEAR(static_cast<double>(steps[axis]) * unit, truth,
                    unit / 2 + 1e-15 * std::abs(truth));
      }
      ASSERT_LE(RotationError(compact, i, poses[i].rotation), angle);
    }
  }
}

}  // namespace
}  // namespace physd::test
