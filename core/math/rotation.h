// Rotations from plain arithmetic: libm's trigonometry differs between machines.
#ifndef PHYSD_CORE_MATH_ROTATION_H_
#define PHYSD_CORE_MATH_ROTATION_H_

#include "core/math/linear.h"

namespace physd::internal {

// The rotation about `turn` by its length.
Quat RotationFromVector(const Vec3& turn);

// The inverse of RotationFromVector, for angles up to a whole turn. It goes the
// long way round if `rotation.w` is negative.
Vec3 VectorFromRotation(const Quat& rotation);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MATH_ROTATION_H_
