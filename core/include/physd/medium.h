// What a sensor may be filled with.
#ifndef PHYSD_MEDIUM_H_
#define PHYSD_MEDIUM_H_

#include <optional>

#include "physd/ids.h"
#include "physd/vector.h"

namespace physd {

// The collider must be convex or a plane, and its top is the surface. A body is
// buoyed by the weight of what its solid colliders displace, and characters
// swim.
struct Water {
  double density = 1000;
  // In the collider's frame.
  Vector3 current;
  // Of the drag that grows with the square of the speed.
  double drag_coefficient = 1;
  // These stand for the waves that a body makes. They are per second, as they
  // would be for a body of the water's density.
  double linear_damping = 1;
  double angular_damping = 1;

  bool operator==(const Water&) const = default;
};

// How far a body is under water. All is zero if it is not.
struct Submersion {
  // Of its solid colliders' volume.
  float share = 0;
  // From the surface down to its lowest point.
  float depth = 0;
  // The one that holds most of it.
  ColliderId water{};

  bool operator==(const Submersion&) const = default;
};

// Drags with half of density x coefficient x facing area x speed squared.
struct Air {
  double density = 1.2;
  double drag_coefficient = 1;
  // In the collider's frame.
  Vector3 wind;

  bool operator==(const Air&) const = default;
};

// Acts on each dynamic body or character whose centre of mass is inside the
// collider. Its accelerations add to gravity, and follow `gravity_scale`.
struct Field {
  // In the collider's frame.
  Vector3 acceleration;
  // Towards the collider's origin.
  double radial_acceleration = 0;
  // The radial acceleration is that at the surface of a planet of this radius.
  // Absent, it is the same at any distance.
  std::optional<double> planet_radius;
  std::optional<Air> air;

  bool operator==(const Field&) const = default;
};

}  // namespace physd

#endif  // PHYSD_MEDIUM_H_
