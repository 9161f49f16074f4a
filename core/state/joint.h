// Every joint is a short program of parts. Joints with the same program are
// solved side by side, whatever their kind.
#ifndef PHYSD_CORE_STATE_JOINT_H_
#define PHYSD_CORE_STATE_JOINT_H_

#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/base/pool.h"
#include "core/base/shared_values.h"
#include "core/math/linear.h"
#include "physd/joint.h"

namespace physd::internal {

// A motor, a spring and a limit on each of six axes, four radial limits and
// four cones. A lock takes the place of an axis's parts.
inline constexpr size_t kMostJointParts = 26;

enum class PartKind : uint8_t {
  // One row each.
  kMotor,
  kSpring,
  kLimit,
  kHold,  // A limit whose ends meet.
  // Two or three rows, solved together.
  kLock,
};

enum class Measure : uint8_t {
  kOffset,    // Of the origins, along the axes.
  kDistance,  // Between the origins, over the axes.
  kTurn,      // About the axes.
  kSwing,     // Over two axes or three; never negative.
};

// How a turn about one axis is told from those about the others.
enum class TurnAngles : uint8_t {
  // The twist of a swing-twist decomposition. It is undefined where the swing
  // is half
  // a turn.
  kTwist,
  // Twice the quaternion's part along the axis. It is zero where the twist is,
  // and is
  // smooth at every swing, so it serves a lock.
  kQuaternion,
  // Cardan angles: about frame a's first axis, then the middle one, and then
  // frame
  // b's last. They are sound until the middle angle is a quarter turn.
  kXyz,
  kXzy,
  kYxz,
  kYzx,
  kZxy,
  kZyx,
};

// These are inverses.
inline TurnAngles CardanAngles(int first, int middle) {
  return static_cast<TurnAngles>(2 + 2 * first +
                                 (middle > first ? middle - 1 : middle));
}
inline std::pair<int, int> FirstAndMiddleAxes(TurnAngles angles) {
  const int index = static_cast<int>(angles) - 2;
  return {index / 2, index % 2 < index / 2 ? index % 2 : index % 2 + 1};
}

struct PartCode {
  bool linear() const { return measure <= Measure::kDistance; }
  bool lock() const { return kind == PartKind::kLock; }
  bool MeasuresAs(const PartCode& other) const {
    return measure == other.measure && axes == other.axes &&
           (angles == TurnAngles::kQuaternion) ==
               (other.angles == TurnAngles::kQuaternion);
  }
  auto operator<=>(const PartCode&) const = default;

  PartKind kind;
  Measure measure;
  // A bit for each axis of frame a.
  uint8_t axes;
  TurnAngles angles = TurnAngles::kTwist;
};

// Each group of four floats is loaded as one by the kernels.
struct JointPart {
  // With error C, velocity v and inverse mass K, the impulse p satisfies
  // v + bias_rate * C + (compliance + relative_compliance * K) * p = 0.
  float bias_rate = 0;
  float compliance = 0;
  float relative_compliance = 0;
  // 1 if relaxation treats the part as hard, 0 for a spring.
  float rigid = 1;

  // A limit's ends, at which a motor stops too. A spring aims at `low`.
  float low = 0;
  float high = 0;
  float target_velocity = 0;
  float max_impulse = kHuge;

  // A lock's is in world axes, and a row's in x.
  Packed3 impulse;
  // A row's last measure, so that angles can count whole turns.
  float value = 0;

  PartCode code = {};
};

// A step reads the first two cache lines, and writes the third too.
struct alignas(64) Joint {
  // kNone in a free record.
  uint32_t body_a = kNone;
  uint32_t body_b = kNone;
  uint8_t color = 0;
  // Whether it is in State::awake_joints.
  bool listed = false;
  // A motor that runs keeps its bodies awake.
  bool driven = false;
  bool breakable = false;
  // Whether it is so far from being met that only the direct solver can close
  // it calmly.
  bool misplaced = false;
  // Whether it lies in the plane of a planar world: see planar_programs.h.
  bool planar = false;

  // With no extra effort, what its last load would make of it, and what its
  // bodies' weights are sure to: see strain.h.
  alignas(16) float strain = 0;
  float least_strain = 0;
  // The length by which a gap is judged.
  float size = 1;
  float break_force = kHuge;

  // In the bodies' frames, the arms from their centres of mass. The responses
  // are as in Manifold.
  Packed3 arm_a;
  float response_a = 1;
  Packed3 arm_b;
  float response_b = 1;

  absl::InlinedVector<JointPart, 1> parts;

  Quat frame_a = kNoRotation;
  Quat frame_b = kNoRotation;
  // The mean over the last step.
  Vec3 force{0};
  Vec3 torque{0};

  // What static bodies' arms add to the gap. They can be too long for floats.
  DVec3 fixed_offset{0};
  float break_torque = kHuge;
  // Its places in the bodies' lists.
  uint32_t position_a = 0;
  uint32_t position_b = 0;
};

// What only edits and rare work read.
struct JointDetails {
  JointDefinition Definition() const {
    JointDefinition definition = *rest;
    definition.id = id;
    definition.body_a = body_a;
    definition.body_b = body_b;
    definition.frame_a = frame_a;
    definition.frame_b = frame_b;
    return definition;
  }

  JointId id{};
  BodyId body_a{};
  BodyId body_b{};
  Pose frame_a;
  Pose frame_b;
  // The fields above are left out of it.
  Shared<JointDefinition> rest;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_JOINT_H_
