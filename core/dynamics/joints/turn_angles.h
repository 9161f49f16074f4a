#ifndef PHYSD_CORE_DYNAMICS_JOINTS_TURN_ANGLES_H_
#define PHYSD_CORE_DYNAMICS_JOINTS_TURN_ANGLES_H_

#include "core/state/joint.h"
#include "physd/joint.h"

namespace physd::internal {

// No three angles describe every rotation, so a joint gets those that are sound
// over the range that it allows. If one axis is clearly the freest, as a
// steered wheel's axle is, it turns with body b and comes last, and the
// tightest axis is the middle one of Cardan angles. Otherwise each axis has its
// twist.
TurnAngles ChooseTurnAngles(const SixAxisJoint& joint);

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_JOINTS_TURN_ANGLES_H_
