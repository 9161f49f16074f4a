#ifndef PHYSD_CORE_MATH_SYMMETRIC_H_
#define PHYSD_CORE_MATH_SYMMETRIC_H_

#include "core/math/linear.h"

namespace physd::internal {

struct PrincipalAxes {
  DVec3 values;
  // Columns are unit eigenvectors, and form a rotation.
  DMat3 axes;
};

// Diagonalises a symmetric matrix by Jacobi rotations.
PrincipalAxes Diagonalize(DMat3 matrix);

// The inverse of a positive semi-definite matrix on the axes where `free` is 1,
// with zero rows and columns for the others and for any that is singular.
Mat3 InverseOnAxes(const Mat3& matrix, Vec3 free);

// rotation * diagonal(values) * transpose(rotation).
inline Mat3 RotateDiagonal(const Mat3& rotation, Vec3 values) {
  return Mat3(rotation[0] * values.x(), rotation[1] * values.y(),
              rotation[2] * values.z()) *
         transpose(rotation);
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_MATH_SYMMETRIC_H_
