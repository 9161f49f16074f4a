// An entry of `physicsJoints`, which is limits and drives on axes.
#ifndef PHYSD_SERVER_FORMATS_GLTF_JOINT_DESCRIPTION_H_
#define PHYSD_SERVER_FORMATS_GLTF_JOINT_DESCRIPTION_H_

#include <bitset>
#include <cstddef>
#include <optional>
#include <vector>

#include "server/formats/gltf/dialect.h"
#include "server/formats/gltf/json.h"

namespace physd::gltf {

using AxisSet = std::bitset<3>;

struct JointLimit {
  Field json;
  AxisSet linear_axes;
  AxisSet angular_axes;
  std::optional<double> min;
  std::optional<double> max;
  // A limit with none is rigid.
  std::optional<double> stiffness;
  double damping = 0;
};

struct JointDrive {
  Field json;
  bool angular = false;
  size_t axis = 0;
  bool per_unit_mass = false;
  double position_target = 0;
  double velocity_target = 0;
  double stiffness = 0;
  double damping = 0;
  std::optional<double> max_force;
  // Whether it holds its target velocity as far as its force allows. The
  // specifications have no such drive: theirs are springs and dampers.
  bool is_motor = false;
};

struct JointDescription {
  Field json;
  std::vector<JointLimit> limits;
  std::vector<JointDrive> drives;
};

JointDescription ReadJointDescription(const Field& json,
                                      const Dialect& dialect);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_JOINT_DESCRIPTION_H_
