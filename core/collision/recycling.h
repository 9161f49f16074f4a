// Contact recycling, an idea of Erin Catto's from Box3D: a pair that has barely
// moved keeps its manifolds, and the solver corrects them for the drift.
//
// Since the pair was collided, b has slipped by s and turned by the angle t
// relative to a, so no point of it has moved by more than |s| + t reach. The
// coming step adds its own travel and turn in the same way. While that sum is
// within the margin with which the pair was collided, nothing that was left out
// then can touch.
#ifndef PHYSD_CORE_COLLISION_RECYCLING_H_
#define PHYSD_CORE_COLLISION_RECYCLING_H_

#include <span>

#include "core/state/state.h"

namespace physd::internal {

// Brings up to date the manifolds of the first `count` contacts that can keep
// them. For each of those, `drifts` gets the most by which its gap has closed
// since it was collided, and for the others a negative number. The rest of
// `contacts` is only asked for ahead.
void RecycleContacts(State& state, std::span<const AwakeContact> contacts,
                     size_t count, float* drifts);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_RECYCLING_H_
