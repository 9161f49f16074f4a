// A body's motion within a step, as the solver and the sweeps share it.
#ifndef PHYSD_CORE_STATE_MOTION_H_
#define PHYSD_CORE_STATE_MOTION_H_

#include <cmath>
#include <limits>
#include <span>

#include "core/base/tolerances.h"
#include "core/math/linear.h"
#include "core/state/body.h"

namespace physd::internal {

struct alignas(32) Velocity {
  float SizeSquared() const {
    return dot(linear * linear + angular * angular, Vec3(1));
  }
  bool HasOverflowed() const {
    return !(SizeSquared() < Square(kOverflowSpeed));
  }
  static Velocity Overflowed() {
    const Vec3 unknown(std::numeric_limits<float>::quiet_NaN());
    return {unknown, unknown};
  }

  Vec3 linear{0};
  Vec3 angular{0};
};

// Since the step began.
struct alignas(32) Delta {
  // A turn that overflows is normalised to zero.
  bool IsFinite() const {
    return std::isfinite(LengthSquared(shift)) && dot(turn, turn) > 0.5F;
  }

  Vec3 shift{0};
  Quat turn = kNoRotation;
};

// What the solver made of the awake bodies, by slot.
struct SolvedBodies {
  std::span<const Velocity> velocities;
  std::span<const Delta> deltas;
};

// In world axes as of the start of the step, with the axis locks.
struct InverseMass {
  // No moment of inertia counts as less than `least_share` of the greatest.
  static InverseMass Of(const Body& body, float least_share = 0);

  InverseMass Times(float factor) const {
    return {linear * factor, xx * factor, yy * factor, zz * factor,
            xy * factor,     xz * factor, yz * factor};
  }

  Vec3 Turn(Vec3 torque) const {
    return Mat3({xx, xy, xz}, {xy, yy, yz}, {xz, yz, zz}) * torque;
  }

  // The change of speed at `arm` along `direction`, per impulse applied there.
  float At(Vec3 arm, Vec3 direction) const {
    const Vec3 lever = cross(arm, direction);
    return dot(direction, linear * direction) + dot(lever, Turn(lever));
  }

  Packed3 linear;
  float xx = 0;
  float yy = 0;
  float zz = 0;
  float xy = 0;
  float xz = 0;
  float yz = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_MOTION_H_
