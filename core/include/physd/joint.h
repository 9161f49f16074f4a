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

// Body a is the chassis. The first two axes are locked while they are empty.
struct WheelJoint {
  // Along y, and about y.
  JointAxis suspension;
  JointAxis steering;
  // About frame b's z, the axle.
  JointAxis spin;

  bool operator==(const WheelJoint&) const = default;
};

// Each body turns about its frame's z, and other joints must hold it there. A
// turn is measured against the body to which a revolute joint on that axis
// holds it, or else against the world.
struct GearJoint {
  // How many turns a makes backwards for one of b. Negative for a belt.
  double ratio = 1;

  bool operator==(const GearJoint&) const = default;
};

// Body a is a pinion, as in a gear. Body b slides along its frame's x, measured
// against the body to which a prismatic joint holds it, or else the world.
struct RackJoint {
  // How far b slides for a radian of a.
  double radius = 1;

  bool operator==(const RackJoint&) const = default;
};

// The distance from frame a's origin to `anchor_a`, plus `ratio` times that
// from frame b's to `anchor_b`, stays at most `length`.
struct PulleyJoint {
  // In world coordinates.
  Vector3 anchor_a;
  Vector3 anchor_b;
  double ratio = 1;
  // If it is absent, it is set so that the rope is just taut.
  std::optional<double> length;

  bool operator==(const PulleyJoint&) const = default;
};

using JointKind = std::variant<FixedJoint, DistanceJoint, SphericalJoint,
                               RevoluteJoint, PrismaticJoint, SixAxisJoint,
                               WheelJoint, GearJoint, RackJoint, PulleyJoint>;

// A spring that turns frame b towards a pose, about every axis that is free.
struct JointDrive {
  // Both of frame b, in frame a.
  Quaternion target;
  Vector3 target_spin;
  // All zero means 10 Hz, with critical damping.
  Softness softness;
  // About each axis. Absent is unbounded.
  std::optional<double> max_torque;
  // Multiplies the stiffness, the damping and `max_torque`. Zero is limp.
  double strength = 1;

  bool operator==(const JointDrive&) const = default;
};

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
  // For spherical, revolute and six-axis joints.
  std::optional<JointDrive> drive;

  bool operator==(const JointDefinition&) const = default;
};

// What the joint exerted on body b, at frame b's origin and in world axes:
// the mean over the last step in which it was awake.
struct JointLoad {
  Vector3 force;
  Vector3 torque;
};

// How frame b lies and moves in frame a.
struct JointState {
  Pose pose;
  Vector3 linear_velocity;
  Vector3 angular_velocity;
  // The twist about each axis, from -pi to pi. A hinge's angle is z, and counts
  // whole turns if the hinge has a limit, motor or spring. A wheel's steering
  // is y, and its roll z.
  Vector3 angles;
  // The angle between the frames' x axes.
  double swing = 0;
  double distance = 0;
};

}  // namespace physd

#endif  // PHYSD_JOINT_H_
