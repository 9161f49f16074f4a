#include "server/frames/pose_encoder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "physd/v1/frame.pb.h"
#include "server/base/errors.h"
#include "server/codec/vectors.h"
#include "server/codec/wire_writer.h"

namespace physd::server {
namespace {

constexpr double kDefaultPositionStep = 0.001;
constexpr double kDefaultAngleError = 0.1 * std::numbers::pi / 180;

using PoseList = std::span<const BodyPose* const>;

// Half a step in each of three components turns a body by at most sqrt(6) / m.
int BitsForAngle(double angle) {
  int bits = 2;
  while (std::sqrt(6.0) / ((1 << (bits - 1)) - 1) > angle) ++bits;
  return bits;
}

// To the nearest whole number, for any number within 2^51. Adding this constant
// leaves that in the low bits, and needs no call to the library.
int64_t Nearest(double number) {
  constexpr double kShift = 0x1.8p52;
  return static_cast<int64_t>(std::bit_cast<uint64_t>(number + kShift) -
                              std::bit_cast<uint64_t>(kShift));
}

// "Smallest three": the largest component follows from the others. Which one it
// is cannot be foreseen, so there are no branches on that.
uint64_t PackRotation(const std::array<float, 4>& parts, int bits) {
  const size_t of_first = std::abs(parts[1]) > std::abs(parts[0]);
  const size_t of_last = 2 + size_t{std::abs(parts[3]) > std::abs(parts[2])};
  const size_t largest =
      of_first + (of_last - of_first) *
                     (std::abs(parts[of_last]) > std::abs(parts[of_first]));
  const int64_t middle = (1 << (bits - 1)) - 1;
  const double scale = std::copysign(
      std::numbers::sqrt2 * static_cast<double>(middle), parts[largest]);
  const auto code = [&](size_t i) {
    return static_cast<uint64_t>(
        middle + std::clamp(Nearest(parts[i + (i >= largest)] * scale), -middle,
                            middle));
  };
  return largest | code(0) << 2 | code(1) << (2 + bits) |
         code(2) << (2 + 2 * bits);
}

// A packed list of numbers, with the same array of each pose.
template <typename Array>
void WriteArrays(int field, PoseList poses, Array BodyPose::* array,
                 WireWriter& writer) {
  writer.Delimited(field, poses.size() * sizeof(Array), [&](WireWriter& list) {
    for (const BodyPose* pose : poses) list.Fixed(pose->*array);
  });
}

void WriteExact(PoseList poses, WireWriter& writer) {
  writer.Delimited(v1::Poses::kIdsFieldNumber, [&](WireWriter& list) {
    for (const BodyPose* pose : poses) list.Varint(Number(pose->id));
  });
  WriteArrays(v1::Poses::kPositionsFieldNumber, poses, &BodyPose::position,
              writer);
  WriteArrays(v1::Poses::kRotationsFieldNumber, poses, &BodyPose::rotation,
              writer);
}

void WritePositionSteps(PoseList poses, double unit, WireWriter& writer) {
  writer.Delimited(v1::CompactPoses::kPositionStepsFieldNumber,
                   [poses, steps_per_unit = 1 / unit](WireWriter& list) {
                     std::array<uint64_t, 3> last = {};
                     for (const BodyPose* pose : poses) {
                       for (size_t axis = 0; axis < last.size(); ++axis) {
                         const uint64_t steps =
                             Nearest(pose->position[axis] * steps_per_unit);
                         list.SignedVarint(static_cast<int64_t>(
                             steps - std::exchange(last[axis], steps)));
                       }
                     }
                   });
}

void WriteRotations(PoseList poses, int bits, WireWriter& writer) {
  const size_t bytes = (3 * bits + 9) / 8;
  writer.Delimited(v1::CompactPoses::kRotationsFieldNumber,
                   poses.size() * bytes, [=](WireWriter& list) {
                     for (const BodyPose* pose : poses) {
                       if (pose->packed_bits != bits) {
                         pose->packed_bits = bits;
                         pose->packed_rotation =
                             PackRotation(pose->rotation, bits);
                       }
                       list.LowBytes(pose->packed_rotation, bytes);
                     }
                   });
}

void WriteCompact(PoseList poses, double unit, int bits, WireWriter& writer) {
  using Fields = v1::CompactPoses;
  writer.Delimited(Fields::kIdStepsFieldNumber, [&](WireWriter& list) {
    uint64_t last = 0;
    for (const BodyPose* pose : poses)
      list.Varint(Number(pose->id) - std::exchange(last, Number(pose->id)));
  });
  WritePositionSteps(poses, unit, writer);
  writer.DoubleField(Fields::kPositionUnitFieldNumber, unit);
  WriteRotations(poses, bits, writer);
  writer.VarintField(Fields::kRotationBitsFieldNumber, bits);
}

void WritePoses(PoseList poses, const PoseFormat& format, double length_unit,
                WireWriter& writer) {
  using Fields = v1::Poses;
  if (const auto& precision = format.precision) {
    const double unit = precision->has_position()
                            ? precision->position()
                            : kDefaultPositionStep * length_unit;
    const int bits = BitsForAngle(precision->has_angle() ? precision->angle()
                                                         : kDefaultAngleError);
    writer.Delimited(Fields::kCompactFieldNumber, [&](WireWriter& compact) {
      WriteCompact(poses, unit, bits, compact);
    });
  } else {
    WriteExact(poses, writer);
  }
  if (format.velocities) {
    WriteArrays(Fields::kLinearVelocitiesFieldNumber, poses,
                &BodyPose::linear_velocity, writer);
    WriteArrays(Fields::kAngularVelocitiesFieldNumber, poses,
                &BodyPose::angular_velocity, writer);
  }
  if (std::ranges::none_of(poses, &BodyPose::sleeping)) return;
  writer.Delimited(Fields::kSleepingIdsFieldNumber, [&](WireWriter& list) {
    for (const BodyPose* pose : poses) {
      if (pose->sleeping) list.Varint(Number(pose->id));
    }
  });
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

BodyPose BodyPose::Of(const BodyState& state) {
  const auto floats = [](auto... numbers) {
    return std::array{static_cast<float>(numbers)...};
  };
  const auto& [p, q] = state.pose;
  const Vector3& v = state.linear_velocity;
  const Vector3& w = state.angular_velocity;
  return {state.id,
          {p.x, p.y, p.z},
          floats(q.x, q.y, q.z, q.w),
          floats(v.x, v.y, v.z),
          floats(w.x, w.y, w.z),
          state.sleeping};
}

void AppendPoses(std::span<const BodyPose* const> poses,
                 const PoseFormat& format, double length_unit,
                 std::string& frame) {
  // An id twice, 40 bytes of a pose in either form, and 24 of velocities.
  constexpr size_t kMostBytesPerPose = 2 * WireWriter::kLongestVarint + 40 + 24;
  constexpr size_t kMostBytesOfHeaders = 200;
  WireWriter::Append(
      kMostBytesOfHeaders + kMostBytesPerPose * poses.size(), frame,
      [&](WireWriter& writer) {
        writer.Delimited(v1::Frame::kPosesFieldNumber, [&](WireWriter& inner) {
          if (!poses.empty()) WritePoses(poses, format, length_unit, inner);
        });
      });
}

}  // namespace physd::server
