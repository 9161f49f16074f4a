#ifndef PHYSD_FORCE_H_
#define PHYSD_FORCE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "physd/ids.h"
#include "physd/vector.h"

namespace physd {

// Pushes a dynamic body for some steps. Forces of one step add up. A longer one
// takes a slot, and replaces what was there.
struct Force {
  static constexpr uint32_t kSlots = 16;

  Vector3 force;
  Vector3 torque;
  // Where `force` acts, in the body's frame. Absent is the centre of mass.
  std::optional<Vector3> point;
  // Whether `force` and `torque` are in the body's frame, and not the world's.
  bool local = false;
  // Zero lasts until it is replaced.
  int ticks = 1;
  // No force and no torque empty it.
  uint32_t slot = 0;

  bool operator==(const Force&) const = default;
};

// What World::ApplyForce has put on a body.
struct ForcesState {
  // In order of slot, each with the ticks that it has left.
  std::vector<Force> slots;
  // For the next step alone, in world axes and about the centre of mass.
  Vector3 force;
  Vector3 torque;

  bool operator==(const ForcesState&) const = default;
};

// Each collider takes an impulse in proportion to the area that it turns to it.
struct Blast {
  Vector3 center;
  // A collider that comes within `radius` takes all of it. It falls evenly to
  // nothing over the further distance `falloff`.
  double radius = 0;
  double falloff = 0;
  // Per length in a planar world. Negative pulls.
  double impulse_per_area = 0;
  // Otherwise static and kinematic bodies shield what is behind them, unless
  // they are characters or attached.
  bool through_walls = false;
  // What these pass over is neither hit nor a shield.
  uint32_t mask = UINT32_MAX;
  std::vector<BodyId> excluded_bodies;
};

struct BlastHit {
  BodyId body{};
  // Only dynamic bodies and characters yield to it.
  Vector3 impulse;
  // From the centre to its nearest collider that was hit.
  double distance = 0;
  // The share of it that was not shielded.
  double exposure = 0;
};

}  // namespace physd

#endif  // PHYSD_FORCE_H_
