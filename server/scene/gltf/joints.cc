#include "server/scene/gltf/joints.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <optional>
#include <vector>

namespace physd::gltf {
namespace {

using AxisSet = std::bitset<3>;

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

size_t ReadAxis(const Field& json) {
  const size_t axis = json.Required().Count();
  if (axis < 3) return axis;
  json.Fail("must be 0, 1 or 2");
  return 0;
}

AxisSet ReadAxes(const Field& json) {
  AxisSet axes;
  for (const Field& axis : json.Elements()) axes.set(ReadAxis(axis));
  return axes;
}

// Godot writes a pin joint's bias, a share of the error to correct in each
// step, where the stiffness belongs. As N/m it would hold nothing.
bool IsGodotPin(const Field& json, const Dialect& dialect) {
  return dialect == kOmi && ReadAxes(json["linearAxes"]).all() &&
         json["max"].Number(1) == 0 &&
         std::abs(json["stiffness"].Number() - 0.3) < 1e-6;
}

std::optional<v1::Limit> ReadLimit(const Field& json, const Dialect& dialect) {
  v1::Limit limit;
  if (json["min"]) limit.set_min(json["min"].Number());
  if (json["max"]) limit.set_max(json["max"].Number());
  if (!limit.has_min() && !limit.has_max()) return std::nullopt;
  if (limit.has_min() && limit.has_max() && limit.min() > limit.max()) {
    json.Warn("has its min above its max, so it is skipped");
    return std::nullopt;
  }

  const Field stiffness = json["stiffness"];
  if (!stiffness || (dialect == kOmi && stiffness.Number() < 0)) return limit;
  if (IsGodotPin(json, dialect)) {
    stiffness.Warn(
        "0.3 is Godot's tuning number for a pin joint rather than "
        "N/m, so the joint is made rigid");
    return limit;
  }
  v1::Softness& softness = *limit.mutable_softness();
  softness.set_stiffness(stiffness.NonNegative());
  softness.set_damping(json["damping"].NonNegative());
  if (softness.stiffness() > 0 || softness.damping() > 0) return limit;
  json.Warn("has no stiffness and no damping, so it is skipped");
  return std::nullopt;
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

void AddDrive(const Field& json, AxisGroup& group) {
  const size_t axis = ReadAxis(json["axis"]);
  const std::string_view mode = json["mode"].Required().Text();
  if (mode != "force" && mode != "acceleration") {
    json["mode"].Fail("must be force or acceleration");
  }
  v1::Spring spring;
  spring.set_target(json["positionTarget"].Number());
  spring.set_target_velocity(json["velocityTarget"].Number());
  spring.set_stiffness(json["stiffness"].NonNegative());
  spring.set_damping(json["damping"].NonNegative());
  spring.set_per_unit_mass(mode == "acceleration");
  if (json["maxForce"]) spring.set_max_force(json["maxForce"].NonNegative());

  if (spring.stiffness() == 0 && spring.damping() == 0) {
    json.Warn("has no stiffness and no damping, so it is skipped");
  } else if (group.Free(axis).has_spring()) {
    json.Warn("is skipped: its axis already has a drive");
  } else {
    *group.Free(axis).mutable_spring() = spring;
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

v1::Joint ReadJointDescription(const Field& json, const Dialect& dialect) {
  AxisGroup linear;
  AxisGroup angular;
  for (const Field& entry : json["limits"].Elements()) {
    const AxisSet linear_axes = ReadAxes(entry["linearAxes"]);
    const AxisSet angular_axes = ReadAxes(entry["angularAxes"]);
    if (linear_axes.none() && angular_axes.none()) {
      entry.Fail("needs linearAxes or angularAxes");
    }
    if (const std::optional<v1::Limit> limit = ReadLimit(entry, dialect)) {
      AddLimit(*limit, linear_axes, entry, linear);
      AddLimit(*limit, angular_axes, entry, angular);
    }
  }
  for (const Field& drive : json["drives"].Elements()) {
    const std::string_view type = drive["type"].Required().Text();
    if (type != "linear" && type != "angular") {
      drive["type"].Fail("must be linear or angular");
    }
    AddDrive(drive, type == "linear" ? linear : angular);
  }
  DropWhatIsLocked(json, linear);
  DropWhatIsLocked(json, angular);
  return ToSixAxis(linear, angular);
}

}  // namespace physd::gltf
