#include "core/math/symmetric.h"

#include <cmath>

namespace physd::internal {

PrincipalAxes Diagonalize(DMat3 matrix) {
  DMat3 axes(1);
  for (int turn = 0; turn < 24; ++turn) {
    const int p = turn % 3;
    const int q = (turn + 1) % 3;
    const double scale = std::abs(matrix[p][p]) + std::abs(matrix[q][q]);
    if (std::abs(matrix[p][q]) <= 1e-12 * scale) continue;
    const double ratio = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]);
    const double tangent =
        (ratio < 0 ? -1 : 1) / (std::abs(ratio) + std::sqrt(ratio * ratio + 1));
    DMat3 rotation(1);
    rotation[p][p] = rotation[q][q] = 1 / std::sqrt(tangent * tangent + 1);
    rotation[q][p] = tangent * rotation[p][p];
    rotation[p][q] = -rotation[q][p];
    matrix = transpose(rotation) * matrix * rotation;
    axes *= rotation;
  }
  return {{matrix[0][0], matrix[1][1], matrix[2][2]}, axes};
}

Mat3 InverseOnAxes(const Mat3& matrix, Vec3 free) {
  // Sums the outer products of directions made conjugate under the matrix.
  Mat3 result(0);
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3 direction = UnitAlong(axis) - result * matrix[axis];
    const float pivot = dot(direction, matrix * direction);
    if (free[axis] == 0 || !(pivot > 1e-6F * matrix[axis][axis])) continue;
    result = result + outerProduct(direction, direction / pivot);
  }
  return result;
}

}  // namespace physd::internal
