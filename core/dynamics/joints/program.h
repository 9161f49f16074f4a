#ifndef PHYSD_CORE_DYNAMICS_JOINTS_PROGRAM_H_
#define PHYSD_CORE_DYNAMICS_JOINTS_PROGRAM_H_

#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/state/joint.h"
#include "physd/joint.h"

namespace physd::internal {

using JointProgram = absl::InlinedVector<JointPart, 1>;

// How the pair of bodies turns about the joint, for each axis of the frames.
struct Pivot {
  // Its inertia about its centres, over that about the joint.
  Vec3 shares;
  Vec3 inverse_inertias;
};

// The parts of a joint, in the order in which they are solved: drives first and
// locks last, so that the locks have the last word.
JointProgram CompileJoint(const JointDefinition& definition,
                          double substep_seconds, const Pivot& pivot);

// The greatest force and torque with which springs that aim past rigid limits
// press on them.
std::pair<float, float> PullOnLimits(const JointProgram& program,
                                     float substep_seconds);

// Keeps the impulses and the count of turns that still apply.
void InheritParts(const JointProgram& earlier, JointProgram& program);

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_JOINTS_PROGRAM_H_
