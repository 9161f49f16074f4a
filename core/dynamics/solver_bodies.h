// The awake bodies as the kernels want them: dense, by slot, in groups of four
// floats. Slot 0 never moves.
//
// A velocity here is either below kOverflowSpeed or not a number, and then it
// stays so until write-back loses the body. No constraint of such a body is
// applied. That keeps the overflow from other bodies, and it keeps results
// repeatable: a block does work in every lane if one lane needs it, which is
// harmless only while the numbers are finite.
#ifndef PHYSD_CORE_DYNAMICS_SOLVER_BODIES_H_
#define PHYSD_CORE_DYNAMICS_SOLVER_BODIES_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "core/base/tolerances.h"
#include "core/math/linear.h"
#include "core/state/body.h"
#include "core/state/motion.h"

namespace physd::internal {

// For a constraint that would have made a velocity overflow, given those from
// before it. Unless one has overflowed already, this marks the faster of those
// that it pushes. What it would have made of them is no guide, since that
// depends on its block.
void BlameOverflow(Velocity& a, bool pushes_a, Velocity& b, bool pushes_b);

// What a substep adds to the velocity, and the share that it then keeps.
struct alignas(32) Forcing {
  // The share is the fourth lane.
  Vec3 linear{0};
  Vec3 angular{0};
};

struct SolverBodies {
  // The arrays are padded, so that the widest vector stays inside them.
  static constexpr size_t kPadding = 16;

  void Resize(size_t count);
  // The substep is the configured one, halved `doublings` times. See
  // InverseMass for the share.
  void Prepare(uint32_t slot, const Body& body, float substep_seconds,
               int doublings, float least_inertia_share);

  // Applies forces, and then the constraint impulses of the substep before.
  void IntegrateVelocities(size_t begin, size_t end);

  // A change of velocity that the next substep will not repeat.
  void Nudge(uint32_t slot, Vec3 linear, Vec3 angular);
  void ApplyGyroscopicTorque(uint32_t slot, const Body& body,
                             float substep_seconds);

  std::vector<Velocity> velocities;
  // The velocities without this substep's constraint impulses. The difference
  // warm starts the next substep, with no pass over the constraints.
  std::vector<Velocity> unconstrained;
  std::vector<Delta> deltas;
  std::vector<Forcing> forcings;
  std::vector<InverseMass> inverse_masses;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_SOLVER_BODIES_H_
