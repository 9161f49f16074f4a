// What mechanics says must be kept, read from a world.
#ifndef PHYSD_TESTS_CORE_MEASURES_H_
#define PHYSD_TESTS_CORE_MEASURES_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <variant>

#include "tests/core/stage.h"

namespace physd {

inline Quaternion Inverse(const Quaternion& q) {
  return {-q.x, -q.y, -q.z, q.w};
}

// Of the dynamic bodies.
inline double TotalMass(const Stage& stage) {
  double sum = 0;
  for (const BodyId id : stage.world.BodyIds())
    sum += Must(stage.world.GetMass(id)).mass;
  return sum;
}

// Kinetic and potential, for bodies whose origins are their centres of mass.
inline double TotalEnergy(const Stage& stage) {
  double sum = 0;
  for (const BodyId id : stage.world.BodyIds()) {
    const MassProperties mass = Must(stage.world.GetMass(id));
    const BodyState state = stage[id];
    const Vector3 spin =
        Turned(Inverse(mass.inertia_rotation),
               Turned(Inverse(state.pose.rotation), state.angular_velocity));
    sum +=
        mass.mass * (Dot(state.linear_velocity, state.linear_velocity) / 2 -
                     Dot(stage.world.settings().gravity, state.pose.position)) +
        Dot(mass.inertia, {spin.x * spin.x, spin.y * spin.y, spin.z * spin.z}) /
            2;
  }
  return sum;
}

// Between the origins of a joint's frames.
inline double GapOf(const Stage& stage, const JointDefinition& joint) {
  const auto origin = [&](BodyId body, const Pose& frame) {
    if (body == BodyId()) return frame.position;
    const Pose pose = stage[body].pose;
    return pose.position + Turned(pose.rotation, frame.position);
  };
  return Norm(origin(joint.body_a, joint.frame_a) -
              origin(joint.body_b, joint.frame_b));
}

// The same on every platform, which the standard distributions are not.
class Draws {
 public:
  explicit Draws(int seed) : random_(seed) {}

  int Below(int count) { return static_cast<int>(random_() % count); }
  double Between(double low, double high) {
    return low + (high - low) * Below(10000) / 9999;
  }
  // Each order of magnitude is as likely.
  double Spread(double low, double high) {
    return low * std::pow(high / low, Between(0, 1));
  }
  Vector3 Direction(bool planar) {
    const Vector3 any = {Between(-1, 1), Between(-1, 1),
                         planar ? 0 : Between(-1, 1)};
    return any * (1 / Norm(any));
  }
  double Rate() { return std::array{20, 30, 60}[Below(3)]; }

 private:
  std::mt19937 random_;
};

// Enough to be quick. Raise it to search for faults.
inline constexpr int kSeedCount = 24;

inline BodyProperties Weighing(double mass) { return {.mass = {.mass = mass}}; }

// It meets the level, and no other such collider.
inline constexpr CollisionFilter kAlone = {.layers = 2, .mask = 1};

}  // namespace physd

#endif  // PHYSD_TESTS_CORE_MEASURES_H_
