// Soft constraints, after Erin Catto's "Solver2D" (2024).
#ifndef PHYSD_CORE_DYNAMICS_SOFTNESS_H_
#define PHYSD_CORE_DYNAMICS_SOFTNESS_H_

#include "core/math/linear.h"

namespace physd::internal {

// A spring of a frequency and damping ratio, whatever the mass on it.
struct SoftConstraint {
  static SoftConstraint From(double frequency_hz, double damping_ratio,
                             double substep_seconds) {
    const double omega = 2 * kPi * frequency_hz;
    const double damping = 2 * damping_ratio + substep_seconds * omega;
    const double compliance = 1 / (substep_seconds * omega * damping);
    return {static_cast<float>(omega / damping), static_cast<float>(compliance),
            static_cast<float>(1 / (1 + compliance))};
  }

  float bias_rate = 0;
  float relative_compliance = 0;
  // The share of a rigid constraint's impulse that it gives.
  float impulse_share = 1;
};

// A rigid part of a joint is as stiff as the substep rate safely allows. This
// is its angular frequency times the substep.
inline constexpr double kRigidAnglePerSubstep = kPi / 2;

inline SoftConstraint RigidJointSoftness(double substep_seconds) {
  constexpr double kDampingRatio = 2;
  return SoftConstraint::From(
      kRigidAnglePerSubstep / (2 * kPi * substep_seconds), kDampingRatio,
      substep_seconds);
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_SOFTNESS_H_
