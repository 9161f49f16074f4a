// The guarantee that nothing passes through the level.
//
// Each solid collider of a dynamic body has a small ball deep inside it. After
// the solver, the ball's path is cast against the static and kinematic
// colliders, and if it would enter one, the body is moved so that it does not.
// The check reads only where things were and are. It rests on no contact, so it
// holds for a body that is struck, that is pressed by a heavier one, or whose
// contact was dropped. Contacts push a body back to the side that its ball is
// on.
//
// Most balls need no cast. A ball's centre starts at least the collider's inner
// radius from the level, less any overlap. So it is cast only if the level
// reaches deep into the collider (Intrudes) or the ball has moved far
// (HasMovedFar). Even then, one that keeps to its forecast is cast only if the
// narrow phase saw the level near that path: see BroadPhase::Follow.
//
// Where a static and a kinematic collider disagree, the static one wins.
#ifndef PHYSD_CORE_COLLISION_SWEEPS_GUARD_H_
#define PHYSD_CORE_COLLISION_SWEEPS_GUARD_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/tolerances.h"
#include "core/collision/broad_phase.h"
#include "core/collision/sweeps/path.h"
#include "core/parallel/per_worker.h"

namespace physd::internal {

// Whether the static or kinematic side a may reach the ball of side b in this
// step, even if that ball hardly moves. `gap` is a lower bound on the distance
// between the two colliders, and is negative in overlap. The proxy of a
// kinematic collider bounds how far any point of it goes, and so does its
// body's motion near b, which is less for a large one.
inline bool Intrudes(const State& state, const Body& a, const Proxy& of_a,
                     const Body& b, uint32_t collider_b, float gap) {
  if (a.awake()) {
    gap -= std::min(of_a.swing, state.tuning.step_seconds *
                                    (length(a.VelocityAt(b.center - a.center)) +
                                     2 * length(a.angular) * b.extent));
  }
  if (gap >= 0) return false;
  const ShapeData& shape = *state.colliders[collider_b].shape;
  return shape.mesh || !(-gap < kGuardIntrusionShare * shape.inner.depth);
}

// Whether any ball of the body may have moved far enough to reach the level
// from inside a collider that nothing intrudes on.
inline bool HasMovedFar(const Tuning& tuning, const Body& body,
                        const Delta& delta) {
  // An angle of up to half a turn is at most pi times the sine of its half.
  const float angle =
      std::max<float>(kPi * length(VectorPart(delta.turn)),
                      length(body.angular) * tuning.step_seconds);
  return !(length(delta.shift) + angle * body.guard_arm < body.guard_travel);
}

class Guard {
 public:
  // `moved` are the bodies near the level for which HasMovedFar holds, or that
  // were swept, and `intruded` those for which Intrudes does. The trees must
  // still hold the kinematic colliders' bounds for this step.
  void Run(State& state, BroadPhase& broad_phase, Paths& paths,
           std::span<const uint32_t> moved, std::span<const uint32_t> intruded,
           WorkerGroup& workers);

 private:
  PerWorker<std::vector<uint32_t>> found_;
  std::vector<uint32_t> to_correct_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_SWEEPS_GUARD_H_
