// Plain value types of the public API. Space is right-handed with y up, angles
// are in radians, and lengths are in the world's length unit.
#ifndef PHYSD_VECTOR_H_
#define PHYSD_VECTOR_H_

namespace physd {

struct Vector3 {
  double x = 0;
  double y = 0;
  double z = 0;

  bool operator==(const Vector3&) const = default;
};

// A rotation. Any length from 0.5 to 2 is accepted and normalised.
struct Quaternion {
  double x = 0;
  double y = 0;
  double z = 0;
  double w = 1;

  bool operator==(const Quaternion&) const = default;
};

struct Pose {
  Vector3 position;
  Quaternion rotation;

  bool operator==(const Pose&) const = default;
};

}  // namespace physd

#endif  // PHYSD_VECTOR_H_
