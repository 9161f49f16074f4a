// What the broad phase knows of each collider. It is dense, and apart from the
// colliders, so that a pass over pairs reads one cache line for each side.
#ifndef PHYSD_CORE_COLLISION_PAIRS_PROXIES_H_
#define PHYSD_CORE_COLLISION_PAIRS_PROXIES_H_

#include <array>
#include <vector>

#include "core/geometry/bvh.h"
#include "physd/body.h"

namespace physd::internal {

struct alignas(64) Proxy {
  SweptBounds Sweep() const { return {start, travel}; }

  // Of the collider's inner point, relative to the broad phase's origin.
  Packed3 position;
  // A bound on how far turning has moved its surface from that point, summed
  // over the steps since its pairs were last made anew.
  float turned = 0;
  // How the next step is forecast to move that point, and the most that the
  // surface strays from this. A kinematic collider has all its motion in the
  // second: all that it passes must be known to the guard, even if that is
  // forecast to move along.
  Packed3 travel;
  float swing = 0;
  // Moving by `travel`, it holds every contact of the next step. Each side adds
  // half the margin.
  Bounds start;
};

struct ProxyMarks {
  uint8_t tree = 0;
  // Whether it is dynamic, and travels more than its radius in a step. Its
  // bounds are then mostly empty space, so it searches in every step, and only
  // along its path.
  bool fast = false;
  // Whether it has been followed since its body last slept.
  bool awake = false;
  // Whether this step may take it to a static or kinematic collider with which
  // it has no contact.
  bool near_level = false;
};

struct Proxies {
  const Bvh& tree(BodyType type) const { return trees[static_cast<int>(type)]; }

  // By body type.
  std::array<Bvh, 3> trees;
  // By collider.
  std::vector<Proxy> of_collider;
  std::vector<ProxyMarks> marks;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_PAIRS_PROXIES_H_
