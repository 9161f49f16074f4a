#ifndef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_STATE_H_
#define PHYSD_CORE_DYNAMICS_JOINTS_JOINT_STATE_H_

#include <cstdint>

#include "core/state/state.h"

namespace physd::internal {

// A joint's frame as it lies in the world.
struct PlacedFrame {
  PlacedFrame(const Body& body, const Pose& frame)
      : rotation(body.rotation * ToFloat(frame.rotation)),
        arm(Rotate(body.rotation,
                   ToDouble(frame.position) - body.local_center)),
        origin(body.center + arm) {}

  Quat rotation;
  // From the body's centre of mass.
  DVec3 arm;
  DVec3 origin;
};

JointState MeasureJoint(const State& state, uint32_t index);

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_JOINTS_JOINT_STATE_H_
