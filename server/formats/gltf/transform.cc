#include "server/formats/gltf/transform.h"

#include <array>
#include <cmath>

namespace physd::gltf {
namespace {

// Exporters work in single precision, so less shear than this is rounding.
constexpr double kShearTolerance = 1e-4;
// The least factor that a collider's scale may have.
constexpr double kLeastScale = 1e-6;

// Gram-Schmidt. Where a column gives no direction, one of `spare` stands in.
glm::dmat3 Orthonormalized(const glm::dmat3& columns, const glm::dmat3& spare) {
  glm::dmat3 axes(0);
  const auto try_direction = [&axes](int i, glm::dvec3 direction,
                                     double least) {
    if (axes[i] != glm::dvec3(0)) return;
    direction -= axes * (glm::transpose(axes) * direction);
    if (glm::length(direction) > least) axes[i] = glm::normalize(direction);
  };
  for (int i = 0; i < 3; ++i) {
    try_direction(i, columns[i], 1e-9 * glm::length(columns[i]));
  }
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) try_direction(i, spare[(i + j) % 3], 0.1);
  }
  return axes;
}

}  // namespace

Placement RelativeTo(const Placement& frame, const Placement& placement) {
  if (frame.position == placement.position &&
      frame.rotation == placement.rotation) {
    return {};
  }
  const glm::dquat inverse = glm::conjugate(frame.rotation);
  return {inverse * (placement.position - frame.position),
          inverse * placement.rotation};
}

bool Transform::sheared() const {
  for (int column = 1; column < 3; ++column) {
    const double limit = kShearTolerance * glm::length(stretch[column]);
    for (int row = 0; row < column; ++row) {
      if (std::abs(stretch[column][row]) > limit) return true;
    }
  }
  return false;
}

bool Transform::flattened() const {
  return glm::any(glm::lessThan(glm::abs(scale()), glm::dvec3(kLeastScale)));
}

Transform Transform::Unmirrored() const {
  Transform result = *this;
  for (int i = 0; i < 3; ++i) {
    if (stretch[i][i] < 0) result.stretch[i] = -stretch[i];
  }
  return result;
}

Transform Decompose(const glm::dmat4& matrix, const glm::dquat& hint) {
  const glm::dmat3 linear(matrix);
  const glm::dmat3 wanted = glm::mat3_cast(hint);
  glm::dmat3 axes = Orthonormalized(linear, wanted);

  // Turn each axis towards the hint. If that leaves a left-handed set, the one
  // that agrees least turns back.
  glm::dvec3 agreement;
  int weakest = 0;
  for (int i = 0; i < 3; ++i) {
    if (glm::dot(axes[i], wanted[i]) < 0) axes[i] = -axes[i];
    agreement[i] = glm::dot(axes[i], wanted[i]);
    if (agreement[i] < agreement[weakest]) weakest = i;
  }
  if (glm::determinant(axes) < 0) axes[weakest] = -axes[weakest];

  return {{glm::dvec3(matrix[3]), glm::normalize(glm::quat_cast(axes))},
          glm::transpose(axes) * linear};
}

glm::dvec3 ReadVector(const Field& field, glm::dvec3 fallback) {
  std::array<double, 3> numbers = {fallback.x, fallback.y, fallback.z};
  field.ReadNumbers(numbers);
  return {numbers[0], numbers[1], numbers[2]};
}

glm::dquat ReadRotation(const Field& field) {
  std::array<double, 4> numbers = {0, 0, 0, 1};
  field.ReadNumbers(numbers);
  const glm::dquat rotation(numbers[3], numbers[0], numbers[1], numbers[2]);
  const double length = glm::length(rotation);
  if (length >= 0.5 && length <= 2) return rotation / length;
  field.Fail("must be a quaternion of length 1");
  return kNoRotation;
}

}  // namespace physd::gltf
