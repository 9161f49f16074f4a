#include "server/formats/gltf/godot_joints.h"

#include <algorithm>
#include <numbers>
#include <utility>

namespace physd::gltf {
namespace {

// Godot's default, which its files do not record.
constexpr double kGodotTicksPerSecond = 60;

// The file does not name a joint's kind, but each kind leaves other properties
// out. A 6DOF joint writes a stiffness and a damping on every limit.

bool IsGodotHinge(const std::vector<JointLimit>& limits) {
  return !limits.empty() && limits[0].linear_axes.all() &&
         !limits[0].json["damping"];
}

bool IsGodotCone(const std::vector<JointLimit>& limits) {
  return limits.size() == 2 && limits[0].linear_axes.all() &&
         !limits[0].json["stiffness"] && limits[1].angular_axes.all() &&
         limits[1].json["stiffness"];
}

bool IsGodotSliderTurn(const JointLimit& limit) {
  return limit.angular_axes == AxisSet(0b001) && !limit.json["damping"];
}

// The swing span is written for all three axes, though it does not limit the
// twist about x.
void RestateCone(JointLimit& swing) {
  swing.angular_axes.reset(0);
  swing.json.Warn(
      "Godot does not export a cone's twist span, so it twists freely");
}

// Godot leaves an axis free if its range is backwards, or is a whole turn.
bool IsFreeInGodot(const JointLimit& limit) {
  constexpr double kWholeTurn = 2 * std::numbers::pi - 1e-5;
  const double range = *limit.max - *limit.min;
  return range < 0 || (limit.angular_axes.any() && range >= kWholeTurn);
}

// The add-on merges equal limits, which in OMI would make them one limit on a
// distance or a cone. In Godot each acts on its own axis, and angles are
// clockwise except on a slider.
std::vector<JointLimit> SplitByAxis(const std::vector<JointLimit>& limits) {
  std::vector<JointLimit> split;
  for (const JointLimit& limit : limits) {
    if (!limit.min || !limit.max) {
      split.push_back(limit);
      continue;
    }
    if (IsFreeInGodot(limit)) continue;
    const bool clockwise = !IsGodotSliderTurn(limit);
    for (const AxisSet axis : {0b001, 0b010, 0b100}) {
      if ((limit.linear_axes & axis).any()) {
        split.push_back({limit.json, axis, {}, limit.min, limit.max});
      }
      if ((limit.angular_axes & axis).any()) {
        split.push_back({limit.json,
                         {},
                         axis,
                         clockwise ? -*limit.max : *limit.min,
                         clockwise ? -*limit.min : *limit.max});
      }
    }
  }
  return split;
}

// The add-on types every drive as linear. It lists the linear ones first, each
// group in the order x, y, z, so an axis that does not rise marks the first
// angular one. Failing that, a drive is on whichever of its axes can move.
void FindAngularDrives(const std::vector<JointLimit>& limits,
                       std::vector<JointDrive>& drives) {
  if (std::ranges::any_of(drives, &JointDrive::angular)) return;
  const auto last_linear = std::ranges::adjacent_find(
      drives, std::ranges::greater_equal(), &JointDrive::axis);
  if (last_linear != drives.end()) {
    std::for_each(last_linear + 1, drives.end(),
                  [](JointDrive& drive) { drive.angular = true; });
    return;
  }
  AxisSet cannot_slide;
  AxisSet cannot_turn;
  for (const JointLimit& limit : limits) {
    if (limit.min != 0 || limit.max != 0) continue;
    cannot_slide |= limit.linear_axes;
    cannot_turn |= limit.angular_axes;
  }
  bool after_angular = false;
  for (JointDrive& drive : drives) {
    if (cannot_turn[drive.axis]) continue;
    drive.angular = after_angular = after_angular || cannot_slide[drive.axis];
    if (drive.angular) continue;
    drive.json.Warn(
        "is taken to be linear. Godot writes an angular one the same way, and "
        "the joint can both slide and turn on this axis");
  }
}

void RestateMotor(bool on_hinge, JointDrive& drive) {
  drive.is_motor = true;
  if (drive.json["positionTarget"]) {
    drive.json.Warn("has a motor, so its spring is skipped, as in Godot");
  }
  if (!drive.json["maxForce"]) {  // The add-on leaves out zero.
    drive.max_force = 0;
    drive.json.Warn("is a motor with a force limit of 0, so it does nothing");
  }
  // A hinge's limit is on the impulse in each tick.
  if (on_hinge && drive.max_force) *drive.max_force *= kGodotTicksPerSecond;
}

}  // namespace

void RestateGodotJoint(JointDescription& description) {
  auto& [json, limits, drives] = description;
  const bool is_hinge = IsGodotHinge(limits);
  // These are Godot's bias and softness, which have no unit and tune its
  // solver. As N/m they would hold nothing.
  for (JointLimit& limit : limits) limit.stiffness.reset();
  if (IsGodotCone(limits)) {
    RestateCone(limits[1]);
  } else {
    limits = SplitByAxis(limits);
  }
  FindAngularDrives(limits, drives);
  for (JointDrive& drive : drives) {
    if (drive.json["velocityTarget"]) RestateMotor(is_hinge, drive);
    if (!drive.angular) continue;
    drive.position_target = -drive.position_target;
    drive.velocity_target = -drive.velocity_target;
  }
}

}  // namespace physd::gltf
