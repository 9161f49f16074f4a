#include "server/formats/gltf/joint_description.h"

#include <string_view>

namespace physd::gltf {
namespace {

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

std::optional<double> ReadEnd(const Field& json) {
  if (!json.UnlessInfinite()) return std::nullopt;
  return json.Number();
}

// A stiffness or a force, or nothing if it is unbounded. OMI also spells that
// as a negative number.
std::optional<double> ReadStrength(const Field& json, const Dialect& dialect) {
  if (!json.UnlessInfinite()) return std::nullopt;
  if (dialect == kOmi && json.Number() < 0) return std::nullopt;
  return json.NonNegative();
}

JointLimit ReadLimit(const Field& json, const Dialect& dialect) {
  JointLimit limit = {.json = json,
                      .linear_axes = ReadAxes(json["linearAxes"]),
                      .angular_axes = ReadAxes(json["angularAxes"]),
                      .min = ReadEnd(json["min"]),
                      .max = ReadEnd(json["max"]),
                      .stiffness = ReadStrength(json["stiffness"], dialect)};
  if (limit.linear_axes.none() && limit.angular_axes.none()) {
    json.Fail("needs linearAxes or angularAxes");
  }
  if (limit.stiffness) {
    limit.damping = json["damping"].UnlessInfinite().NonNegative();
  }
  return limit;
}

JointDrive ReadDrive(const Field& json, const Dialect& dialect) {
  const std::string_view type = json["type"].Required().Text();
  if (type != "linear" && type != "angular") {
    json["type"].Fail("must be linear or angular");
  }
  const std::string_view mode = json["mode"].Required().Text();
  if (mode != "force" && mode != "acceleration") {
    json["mode"].Fail("must be force or acceleration");
  }
  // In OMI, a drive with no position to reach is not a spring.
  const bool is_spring = dialect == kKhr || json["positionTarget"];
  return {.json = json,
          .angular = type == "angular",
          .axis = ReadAxis(json["axis"]),
          .per_unit_mass = mode == "acceleration",
          .position_target = json["positionTarget"].Number(),
          .velocity_target = json["velocityTarget"].Number(),
          .stiffness = is_spring ? json["stiffness"].NonNegative() : 0,
          .damping = json["damping"].NonNegative(),
          .max_force = ReadStrength(json["maxForce"], dialect)};
}

}  // namespace

JointDescription ReadJointDescription(const Field& json,
                                      const Dialect& dialect) {
  JointDescription description = {.json = json};
  for (const Field& limit : json["limits"].Elements()) {
    description.limits.push_back(ReadLimit(limit, dialect));
  }
  for (const Field& drive : json["drives"].Elements()) {
    description.drives.push_back(ReadDrive(drive, dialect));
  }
  return description;
}

}  // namespace physd::gltf
