#ifndef PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_SYSTEM_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_SYSTEM_H_

#include <cstdint>
#include <vector>

#include "core/dynamics/direct/elimination.h"
#include "core/dynamics/joints/joint_list.h"
#include "core/state/manifold_bins.h"

namespace physd::internal {

// Bodies that are solved directly, with the constraints among them and those
// that hold them to the ground. Every list has an order that follows from the
// world's state alone.
struct DirectSystem {
  // The body of each node of the pattern.
  std::vector<uint32_t> bodies;
  // Those with the ground come last.
  std::vector<ListedManifold> manifolds;
  // Those with one program are together.
  std::vector<ListedJoint> joints;
  // For each joint, whether it closes a loop of the others and the ground.
  std::vector<uint8_t> closes_loop;
  SparsePattern pattern;
  // What `max_effort` allows it in a step.
  int most_factorizations = 0;
  // By slot, for all systems of the step.
  const uint32_t* node_of_slot = nullptr;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_SYSTEM_H_
