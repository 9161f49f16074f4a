// The rules that keep two bodies from meeting, whatever their colliders'
// layers.
#ifndef PHYSD_CORE_STATE_BODY_PAIRS_H_
#define PHYSD_CORE_STATE_BODY_PAIRS_H_

#include <cstdint>

#include "core/state/state.h"

namespace physd::internal {

inline bool IsSelective(const BodyProperties& properties) {
  return properties.group != 0 || !properties.ignored_bodies.empty() ||
         properties.attachment;
}

// By their groups, their lists of ignored bodies, or their attachments.
bool IgnoreEachOther(const State& state, uint32_t a, uint32_t b);

// The same, or by a joint.
inline bool AreKeptApart(const State& state, uint32_t a, uint32_t b) {
  return state.joints_between_bodies.contains(PairKey(a, b)) ||
         IgnoreEachOther(state, a, b);
}

// The same for the bodies of two colliders, whose records mostly settle it.
inline bool AreKeptApart(const State& state, const Collider& a,
                         const Collider& b) {
  return (!state.joints_between_bodies.empty() &&
          state.joints_between_bodies.contains(PairKey(a.body, b.body))) ||
         ((a.selective || b.selective) &&
          IgnoreEachOther(state, a.body, b.body));
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_BODY_PAIRS_H_
