#include "core/dynamics/joints/planar_programs.h"

#include <algorithm>
#include <cmath>

namespace physd::internal {

namespace {

// What rounding may leave of a tilt, in radians or as a share of a joint's
// size.
constexpr float kMostTilt = 1e-6F;
constexpr uint8_t kZ = 4;

bool TurnsAboutZ(Quat frame) {
  return std::abs(frame.lanes[0]) + std::abs(frame.lanes[1]) < kMostTilt;
}

// Bodies move along x and y, and turn about z.
bool IsInert(const JointPart& part) {
  return part.code.linear() ? part.code.axes == kZ : (part.code.axes & kZ) == 0;
}

bool UsesCardanAngles(const JointPart& part) {
  return part.code.angles >= TurnAngles::kXyz;
}

}  // namespace

bool FlattenProgram(const Joint& joint, JointProgram& program) {
  const double depth = joint.fixed_offset.z + joint.arm_b.z - joint.arm_a.z;
  if (!TurnsAboutZ(joint.frame_a) || !TurnsAboutZ(joint.frame_b) ||
      std::abs(depth) > kMostTilt * joint.size ||
      std::ranges::any_of(program, UsesCardanAngles))
    return false;
  program.erase(std::remove_if(program.begin(), program.end(), IsInert),
                program.end());
  program.shrink_to_fit();
  return true;
}

}  // namespace physd::internal
