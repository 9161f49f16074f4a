// Joints in a planar world. Their frames may be turned any way, but nearly all
// lie in the plane, and then the planar kernels can solve them.
#ifndef PHYSD_CORE_DYNAMICS_JOINTS_PLANAR_PROGRAMS_H_
#define PHYSD_CORE_DYNAMICS_JOINTS_PLANAR_PROGRAMS_H_

#include "core/dynamics/joints/program.h"
#include "core/state/joint.h"

namespace physd::internal {

// If the joint's frames lie in the plane, this drops the parts of `program`
// that act only out of it, and returns true. A plain hinge is then one lock.
bool FlattenProgram(const Joint& joint, JointProgram& program);

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_JOINTS_PLANAR_PROGRAMS_H_
