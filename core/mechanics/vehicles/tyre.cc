#include "core/mechanics/vehicles/tyre.h"

#include <algorithm>

namespace physd::internal {
namespace {

// The impulses that take the most energy out of the slip, within the ellipse.
// As shares of their limits they are q = -v L / (D L^2 + x), for slip speeds v,
// limits L and responses D. x is zero inside the ellipse, and on it is found by
// Newton's method on 1 / |q|, which is nearly linear in x (More and Sorensen,
// 1983).
TyreImpulses Grip(const TyreRow& forward, const TyreRow& side,
                  float tread_speed, float shaft_inverse_mass) {
  if (!(forward.limit > 0 && side.limit > 0)) return {};
  const Vec3 limits(forward.limit, side.limit, 0);
  const Vec3 work = Vec3(forward.speed - tread_speed, side.speed, 0) * limits;
  const Vec3 stiffness =
      max(Vec3(forward.inverse_mass + shaft_inverse_mass + forward.compliance,
               side.inverse_mass + side.compliance, 0) *
              limits * limits,
          Vec3(1e-20F));
  // No root lies below this.
  float extra = std::max(0.0F, MaxComponent(abs(work) - stiffness));
  for (int round = 0;; ++round) {
    const Vec3 inverse = 1.0F / (stiffness + Vec3(extra));
    const Vec3 shares = -work * inverse;
    if (LengthSquared(shares) <= 1)
      return {shares.x() * forward.limit, shares.y() * side.limit};
    const float size = length(shares);
    if (!(size > 1.01F) || round == 3) {
      const Vec3 impulses = shares * limits / size;
      return {impulses.x(), impulses.y()};
    }
    extra += (size - 1) * Square(size) / dot(shares * shares, inverse);
  }
}

}  // namespace

void SetGrip(const LinearCurve& curve, float grip, float slip,
             float rolling_speed, TyreRow& row) {
  const float height = slip <= curve.peak() ? curve.highest() : curve.At(slip);
  row.limit = std::max(grip * height, 1e-6F * grip);
  row.compliance =
      rolling_speed /
      std::max(grip * curve.SecantAt(std::min(slip, curve.peak())), 1e-20F);
}

// Either the brake holds the shaft at its target, or it gives all that it can
// and the shaft is free.
TyreImpulses SolveTyre(const TyreRow& forward, const TyreRow& side,
                       const BrakeRow& brake, float last_brake) {
  const auto with_free_shaft = [&](float impulse) {
    TyreImpulses found =
        Grip(forward, side, brake.speed + impulse * brake.inverse_mass,
             brake.inverse_mass);
    found.brake = impulse;
    return found;
  };
  const auto needed = [&](const TyreImpulses& found) {
    return (brake.target - brake.speed) / brake.inverse_mass + found.forward;
  };
  if (last_brake <= brake.low || last_brake >= brake.high) {
    const TyreImpulses found =
        with_free_shaft(std::clamp(last_brake, brake.low, brake.high));
    if (std::clamp(needed(found), brake.low, brake.high) == found.brake)
      return found;
  }
  TyreImpulses held = Grip(forward, side, brake.target, 0);
  held.brake = needed(held);
  const float possible = std::clamp(held.brake, brake.low, brake.high);
  return possible == held.brake ? held : with_free_shaft(possible);
}

}  // namespace physd::internal
