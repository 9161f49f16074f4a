#include <algorithm>
#include <array>
#include <cmath>
#include <variant>

#include "core/base/field_checks.h"
#include "core/base/tolerances.h"
#include "core/math/linear.h"
#include "physd/validation.h"

namespace physd {

namespace {

using internal::FieldChecks;
using internal::kLargestCoordinate;
using internal::kLargestForce;
using internal::kLargestSpeed;

bool IsRigid(const Softness& softness) {
  return softness.frequency_hz == 0 && softness.stiffness == 0 &&
         softness.damping == 0;
}

absl::Status Check(const Softness& softness) {
  const bool by_frequency = softness.frequency_hz != 0;
  return FieldChecks()
      .Range("frequency_hz", softness.frequency_hz, 0, 1e6)
      .Range("damping_ratio", softness.damping_ratio, 0, 1e6)
      .Range("stiffness", softness.stiffness, 0, internal::kHuge)
      .Range("damping", softness.damping, 0, internal::kHuge)
      .Require("damping_ratio", by_frequency || softness.damping_ratio == 0,
               "needs a frequency_hz")
      .Require(
          "frequency_hz",
          !by_frequency || (softness.stiffness == 0 && softness.damping == 0),
          "cannot be given with a stiffness or damping")
      .status();
}

// A distance or a swing is never negative, so its limit's `max` cannot be.
absl::Status Check(const Limit& limit, double least_max) {
  return FieldChecks()
      .Range("min", limit.min, -kLargestCoordinate, kLargestCoordinate)
      .Range("max", limit.max, least_max, kLargestCoordinate)
      .Require("min", !limit.min || !limit.max || *limit.min <= *limit.max,
               "must not exceed max")
      .Nested("softness", Check(limit.softness))
      .status();
}

absl::Status Check(const Motor& motor) {
  return FieldChecks()
      .Range("target_velocity", motor.target_velocity, -kLargestSpeed,
             kLargestSpeed)
      .Range("max_force", motor.max_force, 0, internal::kHuge)
      .status();
}

absl::Status Check(const Spring& spring) {
  absl::Status status =
      FieldChecks()
          .Range("target", spring.target, -kLargestCoordinate,
                 kLargestCoordinate)
          .Range("target_velocity", spring.target_velocity, -kLargestSpeed,
                 kLargestSpeed)
          .Range("max_force", spring.max_force, 0, internal::kHuge)
          .Require("frequency_hz", !IsRigid(spring.softness),
                   "a spring needs this, or a stiffness or damping")
          .status();
  status.Update(Check(spring.softness));
  return status;
}

absl::Status Check(const JointAxis& axis,
                   double least_max = -kLargestCoordinate) {
  FieldChecks checks;
  if (axis.limit) checks.Nested("limit", Check(*axis.limit, least_max));
  if (axis.motor) checks.Nested("motor", Check(*axis.motor));
  if (axis.spring) checks.Nested("spring", Check(*axis.spring));
  return checks.status();
}

template <typename Limits>
void CheckLimits(std::string_view field, const Limits& limits,
                 FieldChecks& checks) {
  checks.Require(field, limits.size() <= 4, "must have at most 4 entries");
  for (size_t i = 0; i < limits.size() && checks.status().ok(); ++i) {
    checks.Nested(
        field, i,
        FieldChecks()
            .Require("axes", std::ranges::count(limits[i].axes, true) >= 2,
                     "must name two or three axes")
            .Nested("limit", Check(limits[i].limit, 0))
            .status());
  }
}

void CheckAxes(const std::string& kind, const std::array<JointAxis, 3>& axes,
               const std::array<bool, 3>& locked, FieldChecks& checks) {
  for (int i = 0; i < 3; ++i) {
    const std::string field = kind + "_" + "xyz"[i];
    checks
        .Require(field, !locked[i] || axes[i] == JointAxis(),
                 "is locked, so it takes no limit, motor or spring")
        .Nested(field, Check(axes[i]));
  }
}

absl::Status Check(const JointDrive& drive) {
  return FieldChecks()
      .Rotation("target", drive.target)
      .Range("target_spin", drive.target_spin, -kLargestSpeed, kLargestSpeed)
      .Nested("softness", Check(drive.softness))
      .Range("max_torque", drive.max_torque, 0, kLargestForce)
      .Range("strength", drive.strength, 0, 1e6)
      .status();
}

void CheckDrive(const JointDrive& drive, const JointKind& kind,
                FieldChecks& checks) {
  const auto* general = std::get_if<SixAxisJoint>(&kind);
  const auto has_spring = [](const JointAxis& axis) {
    return axis.spring.has_value();
  };
  checks
      .Require("drive",
               general != nullptr ||
                   std::holds_alternative<SphericalJoint>(kind) ||
                   std::holds_alternative<RevoluteJoint>(kind),
               "needs a spherical, revolute or six-axis joint")
      .Require("drive",
               general == nullptr ||
                   std::ranges::none_of(general->angular, has_spring),
               "cannot be given with a six-axis joint's angular springs")
      .Nested("drive", Check(drive));
}

struct KindChecks {
  void operator()(const FixedJoint& /*joint*/) const {}
  void operator()(const DistanceJoint& joint) const {
    checks.Range("distance.length", joint.length, 0, kLargestCoordinate)
        .Nested("distance", Check(joint.axis, 0));
  }
  void operator()(const SphericalJoint& joint) const {
    checks.Nested("spherical.swing", Check(joint.swing, 0))
        .Nested("spherical.twist", Check(joint.twist));
  }
  void operator()(const RevoluteJoint& joint) const {
    checks.Nested("revolute", Check(joint.axis));
  }
  void operator()(const PrismaticJoint& joint) const {
    checks.Nested("prismatic", Check(joint.axis));
  }
  void operator()(const SixAxisJoint& joint) const {
    CheckAxes("six_axis.linear", joint.linear, joint.linear_locked, checks);
    CheckAxes("six_axis.angular", joint.angular, joint.angular_locked, checks);
    CheckLimits("six_axis.radial_limits", joint.radial_limits, checks);
    CheckLimits("six_axis.cone_limits", joint.cone_limits, checks);
  }

  void operator()(const WheelJoint& joint) const {
    checks.Nested("wheel.suspension", Check(joint.suspension))
        .Nested("wheel.steering", Check(joint.steering))
        .Nested("wheel.spin", Check(joint.spin));
  }
  void operator()(const GearJoint& joint) const {
    CheckFactor("gear.ratio", joint.ratio);
  }
  void operator()(const RackJoint& joint) const {
    CheckFactor("rack.radius", joint.radius);
  }
  void operator()(const PulleyJoint& joint) const {
    checks
        .Range("pulley.anchor_a", joint.anchor_a, -kLargestCoordinate,
               kLargestCoordinate)
        .Range("pulley.anchor_b", joint.anchor_b, -kLargestCoordinate,
               kLargestCoordinate)
        .Range("pulley.ratio", joint.ratio, 1e-6, 1e6)
        .Range("pulley.length", joint.length, 0, kLargestCoordinate);
  }

  void CheckFactor(const char* field, double factor) const {
    checks.Range(field, factor, -1e6, 1e6)
        .Require(field, std::abs(factor) >= 1e-6, "must not be zero");
  }

  FieldChecks& checks;
};

}  // namespace

absl::Status Validate(const JointDefinition& joint) {
  FieldChecks checks;
  checks
      .Require("body_b", joint.body_a != joint.body_b,
               "must differ from body_a")
      .Nested("frame_a", Validate(joint.frame_a, false))
      .Nested("frame_b", Validate(joint.frame_b, false))
      .Nested("linear_softness", Check(joint.linear_softness))
      .Nested("angular_softness", Check(joint.angular_softness))
      .Range("break_force", joint.break_force, 0, kLargestForce)
      .Range("break_torque", joint.break_torque, 0, kLargestForce);
  std::visit(KindChecks{checks}, joint.kind);
  if (joint.drive) CheckDrive(*joint.drive, joint.kind, checks);
  return checks.status();
}

}  // namespace physd
