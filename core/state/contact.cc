#include "core/state/contact.h"

#include <algorithm>

namespace physd::internal {

namespace {

struct Coefficients {
  double friction;
  double static_friction;
  double restitution;
};

Coefficients CoefficientsOf(const ColliderDefinition& collider,
                            std::optional<uint8_t> number) {
  const Coefficients own = {
      collider.friction, collider.static_friction.value_or(collider.friction),
      collider.restitution};
  if (!number || *number >= collider.materials.size()) return own;
  const SurfaceMaterial& material = collider.materials[*number];
  return {material.friction.value_or(own.friction),
          material.static_friction.value_or(
              material.friction.value_or(own.static_friction)),
          material.restitution.value_or(own.restitution)};
}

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

Material Material::Of(const ColliderDefinition& collider,
                      std::optional<uint8_t> number) {
  const auto [friction, static_friction, restitution] =
      CoefficientsOf(collider, number);
  return {static_cast<float>(friction), static_cast<float>(static_friction),
          static_cast<float>(restitution),
          static_cast<float>(collider.rolling_resistance)};
}

Material Material::Between(const ColliderDefinition& a,
                           const ColliderDefinition& b,
                           std::optional<uint8_t> number_a,
                           std::optional<uint8_t> number_b) {
  const Coefficients of_a = CoefficientsOf(a, number_a);
  const Coefficients of_b = CoefficientsOf(b, number_b);
  return {
      Combine(of_a.friction, a.friction_combine, of_b.friction,
              b.friction_combine),
      Combine(of_a.static_friction, a.friction_combine, of_b.static_friction,
              b.friction_combine),
      Combine(of_a.restitution, a.restitution_combine, of_b.restitution,
              b.restitution_combine),
      static_cast<float>(std::max(a.rolling_resistance, b.rolling_resistance))};
}

}  // namespace physd::internal
