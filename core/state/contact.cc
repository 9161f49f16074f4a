#include "core/state/contact.h"

#include <algorithm>

namespace physd::internal {

namespace {

float Combine(double a, CombineMode mode_a, double b, CombineMode mode_b) {
  const bool both = mode_a != CombineMode::kUnspecified &&
                    mode_b != CombineMode::kUnspecified;
  switch (both ? std::min(mode_a, mode_b) : std::max(mode_a, mode_b)) {
    case CombineMode::kMinimum:
      return std::min(a, b);
    case CombineMode::kMaximum:
      return std::max(a, b);
    case CombineMode::kMultiply:
      return a * b;
    case CombineMode::kUnspecified:
    case CombineMode::kAverage:
      break;
  }
  return (a + b) / 2;
}

}  // namespace

Material Material::Between(const ColliderDefinition& a,
                           const ColliderDefinition& b) {
  return {
      Combine(a.friction, a.friction_combine, b.friction, b.friction_combine),
      Combine(a.static_friction.value_or(a.friction), a.friction_combine,
              b.static_friction.value_or(b.friction), b.friction_combine),
      Combine(a.restitution, a.restitution_combine, b.restitution,
              b.restitution_combine),
      static_cast<float>(std::max(a.rolling_resistance, b.rolling_resistance))};
}

}  // namespace physd::internal
