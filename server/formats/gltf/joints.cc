#include "server/formats/gltf/joints.h"

#include <array>
#include <optional>
#include <vector>

namespace physd::gltf {
namespace {

constexpr int kMaxMultiAxisLimits = 4;

// A joint's linear axes, or its angular ones.
struct AxisGroup {
  AxisSet locked;
  // Of the locked axes.
  std::optional<v1::Softness> softness;
  std::array<std::optional<v1::JointAxis>, 3> free;
  std::vector<v1::MultiAxisLimit> multi_axis_limits;

  v1::JointAxis& Free(size_t axis) {
    return free[axis] ? *free[axis] : free[axis].emplace();
  }
};

std::optional<v1::Limit> ToLimit(const JointLimit& given) {
  if (!given.min && !given.max) return std::nullopt;
  if (given.min && given.max && *given.min > *given.max) {
    given.json.Warn("has its min above its max, so it is skipped");
    return std::nullopt;
  }
  v1::Limit limit;
  if (given.min) limit.set_min(*given.min);
  if (given.max) limit.set_max(*given.max);
  if (!given.stiffness) return limit;
  if (*given.stiffness == 0 && given.damping == 0) {
    given.json.Warn("has no stiffness and no damping, so it is skipped");
    return std::nullopt;
  }
  limit.mutable_softness()->set_stiffness(*given.stiffness);
  limit.mutable_softness()->set_damping(given.damping);
  return limit;
}

void AddSingleAxisLimit(const v1::Limit& limit, const Field& json,
                        v1::JointAxis& axis) {
  if (!axis.has_limit()) {
    *axis.mutable_limit() = limit;
    return;
  }
  json.Warn("is merged with an earlier limit on its axis");
  v1::Limit& both = *axis.mutable_limit();
  if (limit.has_min() && (!both.has_min() || limit.min() > both.min())) {
    both.set_min(limit.min());
  }
  if (limit.has_max() && (!both.has_max() || limit.max() < both.max())) {
    both.set_max(limit.max());
  }
  if (both.has_min() && both.has_max() && both.min() > both.max()) {
    json.Fail("contradicts an earlier limit on its axis");
  }
}

// Over several axes the limit is on a length or an angle, which has no sign.
void AddMultiAxisLimit(v1::Limit limit, AxisSet axes, const Field& json,
                       AxisGroup& group) {
  if (limit.max() < 0) return json["max"].Fail("must be zero or more");
  if (limit.min() <= 0) limit.clear_min();
  if (!limit.has_min() && !limit.has_max()) return;
  if (group.multi_axis_limits.size() == kMaxMultiAxisLimits) {
    return json.Warn("is skipped: a joint takes four such limits");
  }
  v1::MultiAxisLimit& added = group.multi_axis_limits.emplace_back();
  added.mutable_axes()->set_x(axes[0]);
  added.mutable_axes()->set_y(axes[1]);
  added.mutable_axes()->set_z(axes[2]);
  *added.mutable_limit() = limit;
}

void AddLimit(v1::Limit limit, AxisSet axes, const Field& json,
              AxisGroup& group) {
  if (axes.none()) return;
  const bool single = axes.count() == 1;
  const bool pinned = limit.has_max() && limit.max() == 0 &&
                      (!single || (limit.has_min() && limit.min() == 0));
  if (!single && !pinned) return AddMultiAxisLimit(limit, axes, json, group);
  if (pinned && !limit.has_softness()) {
    group.locked |= axes;
    group.softness.reset();
  } else if (pinned && axes.all() && group.locked.none()) {
    group.locked = axes;
    group.softness = limit.softness();
  } else {
    if (pinned) limit.set_min(0);
    for (size_t i = 0; i < 3; ++i) {
      if (axes[i]) AddSingleAxisLimit(limit, json, group.Free(i));
    }
  }
}

v1::Motor ToMotor(const JointDrive& drive) {
  v1::Motor motor;
  motor.set_target_velocity(drive.velocity_target);
  if (drive.max_force) motor.set_max_force(*drive.max_force);
  return motor;
}

v1::Spring ToSpring(const JointDrive& drive) {
  v1::Spring spring;
  spring.set_target(drive.position_target);
  spring.set_target_velocity(drive.velocity_target);
  spring.set_stiffness(drive.stiffness);
  spring.set_damping(drive.damping);
  spring.set_per_unit_mass(drive.per_unit_mass);
  if (drive.max_force) spring.set_max_force(*drive.max_force);
  return spring;
}

void AddDrive(const JointDrive& drive, AxisGroup& group) {
  if (!drive.is_motor && drive.stiffness == 0 && drive.damping == 0) {
    return drive.json.Warn("has no spring and no damping, so it is skipped");
  }
  v1::JointAxis& axis = group.Free(drive.axis);
  if (axis.has_spring() || axis.has_motor()) {
    drive.json.Warn("is skipped: its axis already has a drive");
  } else if (drive.is_motor) {
    *axis.mutable_motor() = ToMotor(drive);
  } else {
    *axis.mutable_spring() = ToSpring(drive);
  }
}

void DropWhatIsLocked(const Field& json, AxisGroup& group) {
  for (size_t i = 0; i < 3; ++i) {
    if (!group.locked[i] || !group.free[i]) continue;
    json.Warn("a limit or drive on a locked axis is skipped");
    group.free[i].reset();
  }
}

v1::Joint ToSixAxis(const AxisGroup& linear, const AxisGroup& angular) {
  v1::Joint joint;
  v1::SixAxisJoint& axes = *joint.mutable_six_axis();
  if (linear.locked[0]) axes.mutable_locked_axes()->set_linear_x(true);
  if (linear.locked[1]) axes.mutable_locked_axes()->set_linear_y(true);
  if (linear.locked[2]) axes.mutable_locked_axes()->set_linear_z(true);
  if (angular.locked[0]) axes.mutable_locked_axes()->set_angular_x(true);
  if (angular.locked[1]) axes.mutable_locked_axes()->set_angular_y(true);
  if (angular.locked[2]) axes.mutable_locked_axes()->set_angular_z(true);
  if (linear.free[0]) *axes.mutable_linear_x() = *linear.free[0];
  if (linear.free[1]) *axes.mutable_linear_y() = *linear.free[1];
  if (linear.free[2]) *axes.mutable_linear_z() = *linear.free[2];
  if (angular.free[0]) *axes.mutable_angular_x() = *angular.free[0];
  if (angular.free[1]) *axes.mutable_angular_y() = *angular.free[1];
  if (angular.free[2]) *axes.mutable_angular_z() = *angular.free[2];
  axes.mutable_radial_limits()->Add(linear.multi_axis_limits.begin(),
                                    linear.multi_axis_limits.end());
  axes.mutable_cone_limits()->Add(angular.multi_axis_limits.begin(),
                                  angular.multi_axis_limits.end());
  if (linear.softness) *joint.mutable_linear_softness() = *linear.softness;
  if (angular.softness) *joint.mutable_angular_softness() = *angular.softness;
  return joint;
}

}  // namespace

v1::Joint ToJoint(const JointDescription& description) {
  AxisGroup linear;
  AxisGroup angular;
  for (const JointLimit& given : description.limits) {
    if (const std::optional<v1::Limit> limit = ToLimit(given)) {
      AddLimit(*limit, given.linear_axes, given.json, linear);
      AddLimit(*limit, given.angular_axes, given.json, angular);
    }
  }
  for (const JointDrive& drive : description.drives) {
    AddDrive(drive, drive.angular ? angular : linear);
  }
  DropWhatIsLocked(description.json, linear);
  DropWhatIsLocked(description.json, angular);
  return ToSixAxis(linear, angular);
}

}  // namespace physd::gltf
