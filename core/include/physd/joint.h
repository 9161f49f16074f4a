// A joint relates frame b, fixed in body b, to frame a, fixed in body a. Axes
// are frame a's. On an angular axis, lengths are radians and forces torques.
#ifndef PHYSD_JOINT_H_
#define PHYSD_JOINT_H_

#include <array>
#include <optional>
#include <variant>
#include <vector>

#include "physd/ids.h"
#include "physd/vector.h"

namespace physd {

// How one part of a joint yields: a frequency and damping ratio, or a
// stiffness and damping, but not both. All zero is rigid.
struct Softness {
  double frequency_hz = 0;
  double damping_ratio = 0;
  // Force per length, and force per speed.
  double stiffness = 0;
  double damping = 0;
  // Makes `stiffness` and `damping` accelerations rather than forces.
  bool per_unit_mass = false;

  bool operator==(const Softness&) const = default;
};

// An absent end is open. Angles count whole turns.
struct Limit {
  std::optional<double> min;
  std::optional<double> max;
  Softness softness;

  bool operator==(const Limit&) const = default;
};

// Holds a velocity, as far as its force allows.
struct Motor {
  double target_velocity = 0;
  // Absent is unbounded.
  std::optional<double> max_force;

  bool operator==(const Motor&) const = default;
};

// Pulls with stiffness * (target - x) + damping * (target_velocity - v).
struct Spring {
  double target = 0;
  double target_velocity = 0;
  // Must not be rigid.
  Softness softness;
  // Absent is unbounded.
  std::optional<double> max_force;

  bool operator==(const Spring&) const = default;
};

// What acts on one free axis.
struct JointAxis {
  std::optional<Limit> limit;
  std::optional<Motor> motor;
  std::optional<Spring> spring;

  bool operator==(const JointAxis&) const = default;
};

struct FixedJoint {
  bool operator==(const FixedJoint&) const = default;
};

// Acts on the distance between the frames' origins. It is a rod of `length`
// if `axis` is empty, and a rope with only `axis.limit.max`. A spring rests at
// `length` plus its target.
struct DistanceJoint {
  double length = 0;
  JointAxis axis;

  bool operator==(const DistanceJoint&) const = default;
};

// A ball joint. `swing` acts on the angle between the frames' x axes, so the
// `max` of its limit makes a cone; `twist` acts on the turn about x.
struct SphericalJoint {
  JointAxis swing;
  JointAxis twist;

  bool operator==(const SphericalJoint&) const = default;
};

// A hinge about z.
struct RevoluteJoint {
  JointAxis axis;

  bool operator==(const RevoluteJoint&) const = default;
};

// A slider along x.
struct PrismaticJoint {
  JointAxis axis;

  bool operator==(const PrismaticJoint&) const = default;
};

// Limits the distance between the origins, measured over two or three axes.
struct RadialLimit {
  std::array<bool, 3> axes = {true, true, true};
  Limit limit;

  bool operator==(const RadialLimit&) const = default;
};

// Limits the swing over two axes (the angle between the frames' third axes),
// or the whole angle between the frames over three.
struct ConeLimit {
  std::array<bool, 3> axes = {false, true, true};
  Limit limit;

  bool operator==(const ConeLimit&) const = default;
};

// Every axis is free unless locked or limited.
struct SixAxisJoint {
  std::array<bool, 3> linear_locked = {};
  std::array<bool, 3> angular_locked = {};
  // An entry for a locked axis must be empty.
  std::array<JointAxis, 3> linear;
  std::array<JointAxis, 3> angular;
  // At most four of each.
  std::vector<RadialLimit> radial_limits;
  std::vector<ConeLimit> cone_limits;

  bool operator==(const SixAxisJoint&) const = default;
};

using JointKind = std::variant<FixedJoint, DistanceJoint, SphericalJoint,
                               RevoluteJoint, PrismaticJoint, SixAxisJoint>;

struct JointDefinition {
  JointId id{};
  // Zero is the world, and its frame is then in world coordinates.
  BodyId body_a{};
  BodyId body_b{};
  Pose frame_a;
  Pose frame_b;
  JointKind kind;
  // Of the locked linear axes (or the rod), and of the locked angular axes.
  Softness linear_softness;
  Softness angular_softness;
  // Whether the two bodies still collide with each other.
  bool collide_connected = false;
  // Past either, the joint is removed with a JointBroken event.
  std::optional<double> break_force;
  std::optional<double> break_torque;

  bool operator==(const JointDefinition&) const = default;
};

// What the joint exerted on body b, at frame b's origin and in world axes:
// the mean over the last step in which it was awake.
struct JointLoad {
  Vector3 force;
  Vector3 torque;
};

}  // namespace physd

#endif  // PHYSD_JOINT_H_
