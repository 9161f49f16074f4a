// How long a body has been still, which says when it may sleep.
#ifndef PHYSD_CORE_DYNAMICS_STILLNESS_H_
#define PHYSD_CORE_DYNAMICS_STILLNESS_H_

#include "core/state/motion.h"
#include "core/state/state.h"

namespace physd::internal {

// Call it when a body that may sleep has been moved by `delta`. `before` is the
// velocity that it had as the step began.
void WatchStillness(State& state, uint32_t index, const Delta& delta,
                    const Velocity& before);

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_STILLNESS_H_
