#include "core/dynamics/joints/turn_angles.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/sort.h"

namespace physd::internal {

namespace {

// What an axis with no limit counts as: one with a spring, one with a motor
// that may steer or drive, and one that is free.
constexpr double kSprungReach = 2;
constexpr double kDrivenReach = 1e9;
constexpr double kFreeReach = 2e9;

// How far the joint may turn about the axis.
double ReachOf(const SixAxisJoint& joint, int index) {
  if (joint.angular_locked[index]) return 0;
  const JointAxis& axis = joint.angular[index];
  double reach = axis.spring  ? kSprungReach
                 : axis.motor ? kDrivenReach
                              : kFreeReach;
  if (axis.limit && axis.limit->min && axis.limit->max)
    reach = std::min(reach, std::max(-*axis.limit->min, *axis.limit->max));
  for (const ConeLimit& cone : joint.cone_limits) {
    if (cone.axes[index] && cone.limit.max)
      reach = std::min(reach, *cone.limit.max);
  }
  return reach;
}

}  // namespace

TurnAngles ChooseTurnAngles(const SixAxisJoint& joint) {
  const std::array<double, 3> reaches = {ReachOf(joint, 0), ReachOf(joint, 1),
                                         ReachOf(joint, 2)};
  // Among equals, y is the axis to steer about, and z the axle.
  constexpr std::array<int, 3> kRanks = {1, 0, 2};
  std::array<int, 3> axes = {0, 1, 2};
  Sort(axes, {},
       [&](int axis) { return std::pair(reaches[axis], kRanks[axis]); });
  const auto [tightest, other, freest] = axes;
  const bool has_axle = reaches[freest] > kSprungReach &&
                        reaches[tightest] <= kSprungReach &&
                        reaches[other] < kFreeReach;
  if (!has_axle || reaches[other] == 0) return TurnAngles::kTwist;
  return CardanAngles(other, tightest);
}

}  // namespace physd::internal
